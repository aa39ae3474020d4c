"""Opens one persona's memory and hands out its parts."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from memory.chroma import open_place
from memory.database import Database
from memory.encoders import Encoders, Floats
from memory.index import Index, Progress
from memory.people import People
from memory.search import Search
from memory.values import Audience, Item
from memory.vectors import Vectors
from memory.view import View
from memory.writing import DEPENDANTS, Writer


class Memory:
    def __init__(
        self,
        folder: Path,
        encoders: Encoders | None = None,
        chroma_url: str | None = None,
        notify: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.database = Database(folder / "memory.sqlite")
        self._vectors = Vectors(self.database, encoders)
        self._index = Index(self.database, self._vectors, open_place(folder, chroma_url), notify)
        self._search = Search(self.database, self._vectors, self._index)
        self.people = People(self.database)
        self.write = Writer(self.database)

    def view(self, audience: Audience, before: datetime | Item | None = None) -> View:
        """What may be shown where a reply goes. `before` hides a moment or an item, and all that follows it."""
        return View(self.database, self._search, audience, self.people.visible_chats(audience), before)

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

    @property
    def embedder_name(self) -> str:
        """Changes when the history's language or a setting does: vectors from before are then of no use."""
        return self._vectors.embedder.name

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text."""
        return self._vectors.embedder.embed(texts)

    def unindexed(self) -> int:
        """How many items are still to be indexed. Keyword recall finds them meanwhile."""
        return self._index.pending()

    def index_pending(self, progress: Progress | None = None) -> None:
        """Index what is new, newest first. If another process holds the index, it is left to that one."""
        self._index.catch_up(progress)

    def start_indexing(self) -> None:
        """Load the models and keep the index up to date in the background, until `close`."""
        self._index.start()

    def close(self) -> None:
        self._index.close()
        self.database.close()
