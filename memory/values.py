"""What the memory takes in and hands out."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

Author = Literal["owner", "contact", "bot"]
Kind = Literal["message", "fact", "summary", "observation", "document"]
Scope = Literal["chat", "owner", "public"]
ChatKind = Literal["direct", "group", "owner"]


class StoreError(sqlite3.Error):
    """The memory refuses something. The text is one sentence: the cause, then the remedy."""


@dataclass(frozen=True)
class Audience:
    """Where a reply goes, which alone decides what may be shown for it."""

    kind: Literal["owner", "chat", "contact", "public"]
    id: int | None = None

    @classmethod
    def owner(cls) -> Self:
        return cls("owner")

    @classmethod
    def chat(cls, chat_id: int) -> Self:
        return cls("chat", chat_id)

    @classmethod
    def contact(cls, contact_id: int) -> Self:
        """Any direct chat with this contact."""
        return cls("contact", contact_id)

    @classmethod
    def public(cls) -> Self:
        return cls("public")


@dataclass(frozen=True)
class Chat:
    id: int
    platform: str
    key: str | None
    """The platform's own id, where it gives one."""
    name: str
    kind: ChatKind
    live: bool
    """The bot takes part in it; otherwise it was imported."""

    @property
    def label(self) -> str:
        """For the owner. A name is whatever its bearer chose, so it never stands alone."""
        kind = "group" if self.kind == "group" else "Business" if str(self.key).startswith("business:") else ""
        return (
            f"{self.name} (#{self.id}, {' '.join(filter(None, [self.platform, kind, '' if self.live else 'import']))})"
        )


@dataclass(frozen=True)
class Account:
    """A sender on one platform. Two are one person only if their keys are equal, or the owner says so."""

    platform: str
    name: str
    key: str | None = None
    """The platform's own user id, as its bot API gives it: Telegram's `user123` is `123`."""


@dataclass(frozen=True)
class Contact:
    id: int
    name: str


@dataclass(frozen=True, slots=True)
class Said:
    """A message on its way into the store."""

    sender: Account
    author: Author
    text: str
    time: datetime | None = None
    """Without a zone, it is local wall-clock time."""
    id: str | None = None
    """The source's own message id."""


@dataclass(frozen=True, slots=True)
class Item:
    """A stored message, or something drawn from messages or taught by the owner."""

    ref: int
    kind: Kind
    id: str | None
    chat_id: int | None
    chat: str | None
    sender: str
    author: Author
    time: datetime | None
    text: str
    scope: Scope

    @property
    def order(self) -> tuple[float, int]:
        """Sorts items by time; undated ones come first."""
        return self.time.timestamp() if self.time else 0, self.ref


@dataclass(frozen=True)
class Exchange:
    """What someone sent, and the answer."""

    turn: Sequence[Item]
    reply: Sequence[Item]


@dataclass(frozen=True)
class Query:
    """What to recall, with what the conversation says about it."""

    text: str
    asker: str | None = None
    """Who is asking the owner: "I" in the text is then this sender, and "you" the owner."""
    now: datetime | None = None
    """When it is asked, for "yesterday" and "last summer". By default, now."""
    without: Collection[int] = ()
    """Refs to leave out."""
    just_said: Collection[str] = ()
    """Messages of the last hour with one of these texts are left out too."""
    quick: bool = False
    """Look at fewer candidates, and do without the reranker."""


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float
    """Orders the hits of one search; it means nothing across searches."""
    relevance: float
    """From 0 to 1, comparable across searches: how likely the item is to bear on the query at all."""
