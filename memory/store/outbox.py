"""Notices that the bots have yet to send, kept so that a crash loses none."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from memory.store.database import Database
from memory.text.secrets import mask


@dataclass(frozen=True)
class Unsent:
    platform: str
    text: str
    chat: int | None = None
    """The chat that it is about."""
    to_owner: bool = True
    """Otherwise it goes to that chat."""
    quote: str = ""
    """Someone's words, shown after the text. Forgetting anything takes them away."""
    buttons: Sequence[Sequence[str]] = ()
    """A label and an action each."""


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, notice: Unsent) -> int:
        return int(
            self._db.value(
                "INSERT INTO outbox (platform, text, chat_id, to_owner, quote, buttons) "
                "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                [
                    notice.platform,
                    notice.text,
                    notice.chat,
                    notice.to_owner,
                    mask(notice.quote),
                    json.dumps(notice.buttons),
                ],
            )
        )

    def all(self) -> dict[int, Unsent]:
        rows = self._db.execute("SELECT id, platform, text, chat_id, to_owner, quote, buttons FROM outbox ORDER BY id")
        return {row[0]: Unsent(row[1], row[2], row[3], bool(row[4]), row[5], json.loads(row[6])) for row in rows}

    def remove(self, notice: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE id = ?", [notice])
