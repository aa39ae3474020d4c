"""Opens one persona's memory and hands out its parts."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from memory import forgetting
from memory.chroma import open_place
from memory.database import Database
from memory.encoders import Encoders, Floats
from memory.export import export, restore
from memory.forgetting import Erased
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
        forgetting.finish(self.database, self._index)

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

    def matching(self, phrase: str) -> list[int]:
        """The refs of all that holds `phrase` from the start of a word or, if it begins with `*`, anywhere."""
        return forgetting.matching(self.database, phrase)

    def with_dependants(self, refs: Collection[int]) -> list[int]:
        """All that forgetting `refs` would erase."""
        return forgetting.with_dependants(self.database, refs)

    def forget(self, refs: Collection[int] = (), chats: Collection[int] = ()) -> Erased:
        """Erase items and whole chats, with all that was drawn from them, so that no import brings them back."""
        return forgetting.forget(self.database, self._index, refs, chats)

    def revise(self, ref: int, text: str) -> None:
        """Give a message the text that it was edited to."""
        forgetting.revise(self.database, ref, text)

    def export(self) -> Iterator[str]:
        """Everything, as JSON Lines without their line ends."""
        return export(self.database)

    def restore(self, lines: Iterable[str | bytes], *, dry_run: bool = False) -> int:
        """Fill an empty memory from `export`'s lines, and return how many items it gained, or would gain."""
        return restore(self.database, lines, dry_run=dry_run)

    def owner_name(self) -> str | None:
        """What the owner is called in most of their recent writing."""
        name: str | None = self.database.value(
            "SELECT sender FROM (SELECT sender FROM items WHERE style ORDER BY ref DESC LIMIT 2000) "
            "GROUP BY sender ORDER BY sender = 'Me', count(*) DESC LIMIT 1"
        )
        return name

    @property
    def is_english(self) -> bool:
        """The history is mostly in English, which decides the embedder."""
        return self._vectors.english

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
