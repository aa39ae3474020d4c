"""Keeps forgotten messages out of an export that shares too little with their chat to be joined with it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from memory.ingest.chats import Exported
from memory.ingest.clocks import zone_shift
from memory.store.database import Database
from memory.store.identity import Entry, Identities
from memory.text.greetings import is_telling

DISTINCTIVE_LETTERS = 12
ENOUGH_TEXTS = 3


def forgotten_test(
    database: Database, identities: Identities, exported: Exported, entries: Iterable[Entry], chats: Collection[int]
) -> Callable[[Entry], bool]:
    """Tells whether a message was forgotten in one of `chats`, or in a live chat that this one might be.

    The same words are enough in a chat that is probably this one. In any other, they must be long and the time fit.
    """
    found: defaultdict[bytes, list[tuple[int, datetime | None]]] = defaultdict(list)
    probable = set()
    for chat, name, is_live, words, time in database.execute(
        "SELECT chat_id, chats.name, live AND kind = :kind AND coalesce(accounts.key = :peer, TRUE), words, time "
        "FROM forgotten JOIN chats ON chats.id = chat_id LEFT JOIN accounts ON accounts.id = peer "
        "WHERE words IS NOT NULL",
        {"kind": exported.kind, "peer": exported.peer and exported.peer.key},
    ):
        if is_live or chat in chats:
            found[words].append((chat, time and datetime.fromisoformat(time)))
            probable |= {chat} if name == exported.name else set()
    if not found:
        return lambda entry: False

    shared: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for entry in entries:
        for chat, then in found.get(identities.words(entry.text), ()):
            if not (then and entry.said.time) and is_telling(entry.text):
                shared[chat][entry.text] = entry.said.author
    probable |= {chat for chat, texts in shared.items() if len(texts) >= ENOUGH_TEXTS and "contact" in texts.values()}

    def is_same(entry: Entry, chat: int, then: datetime | None) -> bool:
        if not (then and entry.said.time):
            return chat in probable
        is_likely = chat in probable or len(entry.text) >= DISTINCTIVE_LETTERS
        return is_likely and zone_shift(entry.said.time, then) is not None

    def is_forgotten(entry: Entry) -> bool:
        twins = found.get(identities.words(entry.text), ())
        return any(is_same(entry, *twin) for twin in twins) and is_telling(entry.text)

    return is_forgotten
