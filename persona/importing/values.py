"""What a format's reader hands over."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from persona.importing.source import Source

DateOrder = Literal["dmy", "mdy", "ymd"]
ME = "Me"
"""The owner, in formats that mark their messages without naming them."""
GENERIC = "file"
"""The platform of CSV, JSON Lines and transcripts, which can hold anyone's chats."""


class UnreadableFile(Exception):
    """A file cannot be imported. The text follows the file's name: the cause, then the remedy."""


class Skip(StrEnum):
    """Why an entry is nobody's typed words."""

    MEDIA = "media"
    SYSTEM = "system lines"
    DELETED = "deleted"
    FORWARD = "forwarded"
    REACTION = "reactions"
    DRAFT = "drafts"
    BOT = "by or to bots"
    SELF = "notes to self"
    CHANNEL = "channel posts"
    EMPTY = "empty"


@dataclass(eq=False)
class Thread:
    """One chat in a file. A reader may fill it in after the messages, as it learns more."""

    platform: str
    name: str = ""
    key: str | None = None
    """The platform's own id for the chat."""
    group: bool | None = None
    """None leaves it to the number of people in it."""
    other: str | None = None
    """The name of the person who is not the owner, where the export gives it."""
    other_key: str | None = None
    owner_key: str | None = None
    """The owner's id, where the export states it."""
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """Other names that `--me` may give for a sender, such as a nickname, by the sender's id."""
    members: set[str] = field(default_factory=set)
    """Those known to be in it, whether or not they typed anything."""
    skip: Skip | None = None
    """Why the whole chat is left out."""
    dates: Literal["certain", "assumed"] | None = None
    """Set where the file does not say which number is the day."""
    former_key: str | None = None
    """What an earlier export may have had for `key`."""


class Message(NamedTuple):
    thread: Thread
    sender: str
    text: str
    time: datetime | None = None
    id: str | None = None
    sender_key: str | None = None


class ImportNote(NamedTuple):
    """Something that the user should know about how the file was read."""

    text: str


class Claim(NamedTuple):
    """Another file, named from this one's folder, is part of it or an attachment, and no export of its own."""

    name: str
    attached: bool = False
    """It was sent in the chat, so it may be an export that the user meant to import too."""


Found = Message | Skip | ImportNote | Claim


class Format(Protocol):
    """A module in `formats`."""

    NAME: str

    def recognises(self, source: "Source") -> bool:
        """Judge by the start of the content."""

    def read(self, source: "Source") -> Iterator[Found]:
        """Stream the entries, in any order."""
