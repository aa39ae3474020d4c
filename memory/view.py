"""What one audience may be shown. Every read of stored text goes through `View.select`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from typing import Any

from memory.database import Database
from memory.values import Audience, Exchange, Hit, Item, Kind

_ITEMS = (
    "SELECT ref, items.kind, source_id, chat_id, chats.name, sender, author, time, text, scope "
    "FROM items LEFT JOIN chats ON chats.id = chat_id"
)


def _item(row: Any) -> Item:
    return Item(*row[:7], row[7] and datetime.fromisoformat(row[7]), *row[8:])  # type: ignore[call-arg]


class View:
    def __init__(
        self,
        database: Database,
        audience: Audience,
        chats: frozenset[int] | None,
        before: datetime | Item | None,
    ) -> None:
        self._db = database
        self.audience = audience
        self.chats = chats
        """The chats that it may see beside what is public. None for the owner, who sees everything."""
        self.before = before
        conditions = ["1" if audience.kind == "owner" else "NOT cleared"]
        if chats is not None:
            listed = ", ".join(str(int(chat)) for chat in chats)
            conditions.append(f"(scope = 'public' OR (scope = 'chat' AND chat_id IN ({listed})))")
        if isinstance(before, Item):
            conditions.append(f"(at, ref) < ({before.time.timestamp() if before.time else 0}, {int(before.ref)})")
        elif before:
            conditions.append(f"at < {before.timestamp()}")
        self._visible = " AND ".join(conditions)

    @property
    def is_owner(self) -> bool:
        """The reply goes to the owner alone."""
        return self.chats is None

    def select(
        self, where: str, values: Mapping[str, object] | None = None, order: str = "at, ref", limit: int = -1
    ) -> Iterator[Item]:
        """The visible items that meet an SQL condition. For use inside `memory` only."""
        sql = f"{_ITEMS} WHERE {self._visible} AND ({where}) ORDER BY {order} LIMIT {int(limit)}"
        return map(_item, self._db.execute(sql, values or {}))

    def get(self, refs: Iterable[int]) -> list[Item]:
        """Those of `refs` that may be shown, oldest first."""
        return list(self.select("ref IN (SELECT value FROM json_each(:refs))", {"refs": json.dumps(list(refs))}))

    def items(self, *kinds: Kind, chat: int | None = None, mine: bool = False, after: int = 0) -> Iterator[Item]:
        """Oldest first. `after` is a ref: only what was stored since."""
        where = ["ref > :after"]
        where += ["items.kind IN (SELECT value FROM json_each(:kinds))"] * bool(kinds)
        where += ["chat_id = :chat"] * (chat is not None) + ["author = 'owner'"] * mine
        return self.select(" AND ".join(where), {"kinds": json.dumps(kinds), "chat": chat, "after": after})

    def sources(self, item: Item) -> list[Item]:
        return list(self.select("ref IN (SELECT source FROM sources WHERE item = :ref)", {"ref": item.ref}))

    def around(self, item: Item, before: int = 1, after: int = 1) -> list[Item]:
        """A message with its neighbours in its chat, in order."""
        if item.kind != "message":
            return [item]
        values = {"chat": item.chat_id, "at": item.time.timestamp() if item.time else 0, "ref": item.ref}
        near = "chat_id = :chat AND items.kind = 'message' AND (at, ref) {} (:at, :ref)"
        earlier = list(self.select(near.format("<"), values, "at DESC, ref DESC", before))
        return [*reversed(earlier), item, *self.select(near.format(">"), values, limit=after)]

    def window(self, chat: int, exchanges: int) -> list[Exchange]:
        """A live chat's last exchanges since it was cleared, oldest first."""
        numbers = self._db.column(
            "SELECT DISTINCT exchange FROM items WHERE chat_id = :chat "
            "AND exchange > (SELECT window_after FROM chats WHERE id = :chat) ORDER BY exchange DESC LIMIT :count",
            {"chat": chat, "count": exchanges},
        )
        window = []
        for number in reversed(numbers):
            items = list(self.select("chat_id = :chat AND exchange = :n", {"chat": chat, "n": number}, "ref"))
            if items:
                window.append(Exchange([i for i in items if i.ref < number], [i for i in items if i.ref >= number]))
        return window

    def writing(self, chat: int | None = None) -> Iterator[tuple[Item, bool]]:
        """Messages chat by chat and in order, each with whether it may feed the style profile."""
        for chat_id in [chat] if chat else self._db.column("SELECT id FROM chats WHERE kind != 'owner'"):
            style = set(self._db.column("SELECT ref FROM items WHERE chat_id = ? AND style", [chat_id]))
            if style:
                yield from ((item, item.ref in style) for item in self.items("message", chat=chat_id))

    def recall(self, query: str = "", k: int = 10) -> list[Hit]:
        """The best matches, best first."""
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        if not match:
            return []
        scores = dict(self._db.execute("SELECT rowid, -rank FROM keywords(?) ORDER BY rank LIMIT 500", [match]))
        return sorted((Hit(item, scores[item.ref], 0.5) for item in self.get(scores)), key=lambda hit: -hit.score)[:k]

    def samples(self, query: str, k: int = 3) -> list[Exchange]:
        """The owner's real replies to the messages most like `query`, best first."""
        found = []
        for hit in self.recall(query, 10 * k):
            runs = [list(run) for _, run in groupby(self.around(hit.item, 0, 3), lambda item: item.author)]
            if hit.item.author == "contact" and runs[1:] and runs[1][0].author == "owner":
                found.append(Exchange(runs[0], runs[1]))
        return found[:k]
