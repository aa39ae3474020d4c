"""What everyone may be told, and the taking back of it."""

import json
from collections.abc import Collection

from memory.facts import Facts
from memory.memory import Memory
from memory.strays import narrowing
from memory.values import Audience, Chat, StoreError

_FOLLOW_SOURCES = """
    UPDATE items AS made SET scope = 'chat' WHERE scope = 'public' AND chat_id IS NOT NULL AND EXISTS (
        SELECT 1 FROM sources JOIN items origin ON origin.ref = source
        WHERE item = made.ref AND origin.scope != 'public'
    )
"""
"""What is public only because its sources were follows them. A fact that the owner shared is in no chat, and stays."""


def public_chats(memory: Memory) -> list[tuple[Chat, int]]:
    """Each chat that was imported as public, with how many of its messages are."""
    rows = memory.database.execute(
        "SELECT chat_id, count(*) FROM items WHERE scope = 'public' AND kind = 'message' GROUP BY chat_id"
    )
    return [(memory.people.chat(chat), count) for chat, count in rows]


def unpublish(memory: Memory, refs: Collection[int] = (), chats: Collection[int] = ()) -> int:
    """Make facts, messages and whole chats private again, with what was drawn from them.

    Returns how many items, made from them for other audiences, were erased.
    """
    everyone, facts = memory.view(Audience.public()), Facts(memory)
    with narrowing(memory) as erased:
        items = memory.view(Audience.owner()).get(refs)
        if unknown := set(refs) - {item.ref for item in items}:
            raise StoreError(f"Nothing has the ref {min(unknown)}: `persona public` lists what is public.")
        were_public = list(everyone.items("fact", "observation"))
        for item in items:
            if item.kind != "message":
                facts.unshare(item.ref)
        memory.database.execute(
            "UPDATE items SET scope = 'chat' WHERE scope = 'public' AND "
            "(ref IN (SELECT value FROM json_each(?)) OR chat_id IN (SELECT value FROM json_each(?)))",
            [json.dumps(list(refs)), json.dumps(list(chats))],
        )
        while memory.database.execute(_FOLLOW_SOURCES).rowcount:
            pass
        still_public = set(everyone.items("fact", "observation"))
        memory.on_withdrawal([item for item in were_public if item not in still_public])
    return len(erased)
