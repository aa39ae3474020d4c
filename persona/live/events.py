"""What happens on a platform, in words that fit them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Person:
    id: str
    name: str


@dataclass(frozen=True)
class Place:
    """Somewhere a message can be sent."""

    kind: Literal["direct", "group"]
    address: str
    """A direct chat's is the other person's user id. A group's means something only to its adapter."""
    name: str = ""
    parent: "Place | None" = None
    """The channel or group that a thread or topic is in."""
    via: str = ""
    """Set where the chat is one of a user's own account, which they have connected to the bot."""


@dataclass(frozen=True)
class File:
    """An attachment that has not been downloaded."""

    handle: str
    name: str
    mime: str
    size: int


@dataclass(frozen=True)
class Incoming:
    """A message from a human. Adapters drop those from bots, and turn native commands into `/name argument`."""

    place: Place
    sender: Person
    id: str
    """A number that grows within the chat; empty for a command that is no message."""
    text: str
    time: datetime
    addressed: bool = True
    """In a group: it mentions the bot or replies to it."""
    shown: str = ""
    """What it holds that was not typed, such as "sticker: 👍"."""
    quoted: str = ""
    quoted_sender: Person | None = None
    """Who wrote the message that it replies to, unless a bot did."""
    files: Sequence[File] = ()
    forwarded: bool = False
    account: str = ""
    """With `place.via`: the user id of the account that the chat belongs to."""
    unattended: bool = False
    """A contact's away, greeting or scheduled message in a Business chat, so nobody may be waiting for an answer."""

    @property
    def key(self) -> str:
        """Tells it from all others in its chat. The id alone does not: Telegram's start again with a new bot."""
        return f"{self.id}@{self.time.timestamp():.0f}"


@dataclass(frozen=True)
class Edited:
    message: Incoming


@dataclass(frozen=True)
class Deleted:
    ids: Sequence[str]
    place: Place | None = None
    """None where ids are unique on the whole platform."""
    account: str = ""


@dataclass(frozen=True)
class Connected:
    """A user connected their own account to the bot, changed its rights or disconnected it."""

    account: str
    can_reply: bool
    via: str
    """Replaces `Place.via` in all of that account's chats."""


@dataclass(frozen=True)
class Moved:
    """The platform gave a group a new address."""

    old: str
    new: str


@dataclass(frozen=True)
class Press:
    sender: Person
    action: str


Event = Incoming | Edited | Deleted | Connected | Moved | Press
