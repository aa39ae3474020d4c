"""Opens one persona's memory and hands out its parts."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from memory.database import Database
from memory.people import People
from memory.values import Audience, Item
from memory.view import View
from memory.writing import DEPENDANTS, Writer


class Memory:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "memory.sqlite")
        self.people = People(self.database)
        self.write = Writer(self.database)

    def view(self, audience: Audience, before: datetime | Item | None = None) -> View:
        """What may be shown where a reply goes. `before` hides a moment or an item, and all that follows it."""
        return View(self.database, audience, self.people.visible_chats(audience), before)

    def clear_window(self, chat: int, turns: Sequence[int]) -> None:
        """Empty a chat's window. Its `turns`, and what was drawn from them, are not recalled there again."""
        values = {"chat": chat, "refs": json.dumps(list(turns))}
        with self.database.transaction():
            self.database.execute(
                f"{DEPENDANTS} UPDATE items SET cleared = 1 WHERE chat_id = :chat AND ref IN dependants",
                values,
            )
            self.database.execute(
                "UPDATE chats SET window_after = (SELECT coalesce(max(ref), 0) FROM items) WHERE id = :chat",
                values,
            )

    def owner_name(self) -> str | None:
        """What the owner is called in most of their recent writing."""
        name: str | None = self.database.value(
            "SELECT sender FROM (SELECT sender FROM items WHERE style ORDER BY ref DESC LIMIT 2000) "
            "GROUP BY sender ORDER BY sender = 'Me', count(*) DESC LIMIT 1"
        )
        return name

    def close(self) -> None:
        self.database.close()
