"""The one way that text enters the store."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from memory.database import Database
from memory.secrets import mask
from memory.values import Author, Chat, Kind, Said, Scope, StoreError

DEPENDANTS = """
    WITH RECURSIVE dependants (ref) AS (
        SELECT value FROM json_each(:refs)
        UNION SELECT item FROM sources JOIN dependants ON source = dependants.ref
    )
"""
"""Starts a query: `dependants` holds the JSON list `:refs` and all that was derived from them."""


class Writer:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._salt: bytes = database.value("SELECT value FROM meta WHERE key = 'salt'")

    def add_messages(
        self, chat: Chat, messages: Iterable[Said], *, public: bool = False, style: bool = False
    ) -> list[int]:
        """Store what is neither known nor forgotten, and return the new refs.

        `style` says that the owner's messages among these were written to a person, not to the bot.
        """
        repeats: Counter[bytes] = Counter()
        refs = []
        with self._db.transaction():
            for said in messages:
                content = self._hash(said.id) if said.id else self._hash(said.time, said.sender.name, said.text)
                repeats[content] += said.id is None
                identity = self._hash(content, repeats[content])
                if self._db.value("SELECT 1 FROM forgotten WHERE chat_id = ? AND identity = ?", [chat.id, identity]):
                    continue
                ref = self._insert(
                    "message", chat.id, "public" if public else "chat", said.author, said.sender.name, said.text,
                    said.time, said.id, identity, style and said.author == "owner",
                )  # fmt: skip
                if ref:
                    refs.append(ref)
        return refs

    def add_reply(self, chat: Chat, bubbles: Sequence[Said], turn: Sequence[int], sources: Sequence[int]) -> list[int]:
        """Store a reply and make it an exchange with the `turn` that it answers.

        If something that it was made from has been forgotten meanwhile, it is not stored.
        """
        made_from = {*turn, *sources}
        with self._db.transaction():
            if len(self._existing(made_from)) < len(made_from):
                return []
            refs = self.add_messages(chat, bubbles, style=True)
            for ref in refs:
                self._cite(ref, made_from if ref == refs[0] else refs[:1])
            if refs:
                self._db.execute(
                    "UPDATE items SET exchange = ? WHERE exchange IS NULL AND ref IN (SELECT value FROM json_each(?))",
                    [refs[0], json.dumps([*turn, *refs])],
                )
        return refs

    def add_derived(self, kind: Kind, text: str, sources: Sequence[int], sender: str = "") -> int | None:
        """Store what was drawn from `sources`, in their audience and dated as the latest of them.

        Returns None if one of them has been forgotten meanwhile.
        """
        with self._db.transaction():
            rows = self._existing(sources)
            if not rows or len(rows) < len(set(sources)):
                return None
            private = {(chat_id, scope) for chat_id, scope, _ in rows if scope != "public"}
            if len(private) > 1:
                raise StoreError("A fact cannot be drawn from two audiences: draw one from each.")
            chat_id, scope = private.pop() if private else rows[0][:2]
            time = rows[-1][2] and datetime.fromisoformat(rows[-1][2])
            ref = self._insert(kind, chat_id, scope, "bot", sender, text, time or None)
            self._cite(ref, set(sources))
        return ref

    def add_taught(self, kind: Kind, text: str, sender: str, time: datetime, *, public: bool = False) -> int:
        """Store what the owner says is so."""
        return self._insert(kind, None, "public" if public else "owner", "owner", sender, text, time)

    def _insert(
        self,
        kind: Kind,
        chat_id: int | None,
        scope: Scope,
        author: Author,
        sender: str,
        text: str,
        time: datetime | None,
        source_id: str | None = None,
        identity: bytes | None = None,
        style: bool = False,
    ) -> int:
        """The new ref, or 0 for a duplicate."""
        dated = (time.isoformat(), time.timestamp()) if time else (None, 0)
        cursor = self._db.execute(
            "INSERT INTO items (kind, chat_id, scope, author, sender, text, time, at, source_id, identity, style) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [kind, chat_id, scope, author, sender, mask(text), *dated, source_id, identity, style],
        )
        return (cursor.rowcount and cursor.lastrowid) or 0

    def _existing(self, refs: Iterable[int]) -> list[tuple[int | None, Scope, str | None]]:
        return self._db.execute(
            "SELECT chat_id, scope, time FROM items WHERE ref IN (SELECT value FROM json_each(?)) ORDER BY at",
            [json.dumps(list(refs))],
        ).fetchall()

    def _cite(self, ref: int, sources: Iterable[int]) -> None:
        self._db.connection.executemany("INSERT INTO sources VALUES (?, ?)", [(ref, source) for source in sources])

    def _hash(self, *parts: object) -> bytes:
        return hashlib.blake2b("\0".join(map(str, parts)).encode(), key=self._salt, digest_size=12).digest()
