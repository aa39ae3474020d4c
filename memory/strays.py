"""When an audience loses sight of something, what was made from it for that audience has to go too."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from memory.memory import Memory
from memory.values import Audience

_PRIVATE_ELSEWHERE = "origin.scope != 'public' AND origin.chat_id IS NOT made.chat_id"


@contextmanager
def narrowing(memory: Memory) -> Iterator[list[int]]:
    """Around a change that takes something away from an audience. Afterwards, the list has the erased items' refs."""
    erased: list[int] = []
    with memory.database.transaction():
        yield erased
        erased += memory.with_dependants(_strays(memory))
        if erased:
            memory.forget(erased)
    memory.wipe()


def _strays(memory: Memory) -> set[int]:
    """The items that rest on what their audience may not see. Such held replies are deleted at once."""
    database = memory.database
    visible = cache(lambda chat: memory.people.visible_chats(Audience.chat(chat)))

    def unseen(rows: str) -> set[int]:
        return {key for key, chat, origin in database.execute(rows) if (seen := visible(chat)) and origin not in seen}

    for held in unseen(
        "SELECT id, made.chat_id, origin.chat_id FROM held made JOIN held_sources ON held_id = id "
        f"JOIN items origin ON origin.ref = source WHERE {_PRIVATE_ELSEWHERE}"
    ):
        database.execute("DELETE FROM held WHERE id = ?", [held])
    return unseen(
        "SELECT item, made.chat_id, origin.chat_id FROM sources JOIN items made ON made.ref = item "
        f"JOIN items origin ON origin.ref = source WHERE made.scope = 'chat' AND {_PRIVATE_ELSEWHERE}"
    )
