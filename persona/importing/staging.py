"""Holds what was read until all of it is known to be sound, in a temporary database that leaves no file behind."""

import posixpath
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from memory import Account, Said
from memory.text.secrets import mask
from persona.importing.source import Source
from persona.importing.values import Claim, Found, ImportNote, Message, Skip, Thread, UnreadableFile

MAX_MESSAGE = 200_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

Sender = tuple[str, str | None]
"""A name, and the platform's id where there is one."""


@dataclass(eq=False)
class StagedChat:
    number: int
    thread: Thread
    senders: Counter[Sender] = field(default_factory=Counter)
    owner: set[Sender] = field(default_factory=set)
    last_at: float = 0
    steps: int = 0
    """Steps forward in time less steps back, so negative where the file lists the newest first."""


@dataclass(eq=False)
class StagedFile:
    source: Source
    format: str
    chats: list[StagedChat] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    owner_settled: bool = False


class Staging:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE staged (chat, at, sender, sender_key, text, time, id);"
            "CREATE INDEX in_order ON staged (chat, at)"
        )
        self._chats = 0
        self.claimed: set[str] = set()
        """The labels of files that belong to another."""
        self.attached: set[str] = set()

    def add(self, source: Source, format_name: str, found: Iterable[Found]) -> StagedFile:
        file = StagedFile(source, format_name)
        self._db.executemany("INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?)", self._rows(file, found))
        for chat in file.chats:
            if chat.thread.skip:
                file.skipped[chat.thread.skip] += chat.senders.total()
        file.chats = [chat for chat in file.chats if not chat.thread.skip]
        return file

    def messages(self, chat: StagedChat) -> Iterator[Said]:
        """Oldest first. Where the times are equal, the file's order and its direction decide."""
        senders = {
            sender: (Account(chat.thread.platform, *sender), sender in chat.owner) for sender in chat.senders
        }  # fmt: skip
        sql = "SELECT sender, sender_key, text, time, id FROM staged WHERE chat = ? ORDER BY at, rowid"
        for name, key, text, time, source_id in self._db.execute(
            sql + (" DESC" if chat.steps < 0 else ""), [chat.number]
        ):
            account, mine = senders[name, key]
            yield Said(account, "owner" if mine else "contact", text, time and datetime.fromisoformat(time), source_id)

    def span(self, chat: StagedChat) -> list[datetime]:
        """The times of the first and the last message, if it has times."""
        sql = "SELECT time FROM staged WHERE chat = ? AND time IS NOT NULL ORDER BY at {} LIMIT 1"
        rows = [row for order in ("ASC", "DESC") for row in self._db.execute(sql.format(order), [chat.number])]
        return [datetime.fromisoformat(time) for (time,) in rows]

    def close(self) -> None:
        self._db.close()

    def _rows(self, file: StagedFile, found: Iterable[Found]) -> Iterator[tuple[object, ...]]:
        chats: dict[Thread, StagedChat] = {}
        for entry in found:
            if isinstance(entry, Message):
                thread, sender, text, time, source_id, sender_key = entry
                if not text or text.isspace():
                    file.skipped[Skip.EMPTY] += 1
                    continue
                if len(text) > MAX_MESSAGE:
                    raise UnreadableFile(
                        f"has a message of over {MAX_MESSAGE:,} characters: remove it, or export again"
                    )
                if (chat := chats.get(thread)) is None:
                    self._chats += 1
                    chat = chats[thread] = StagedChat(self._chats, thread)
                    file.chats.append(chat)
                sender = storable(sender)
                chat.senders[sender, sender_key] += 1
                at, written = (time.timestamp(), time.isoformat()) if time else (0, None)
                if at and at != chat.last_at:
                    chat.steps += -1 if at < chat.last_at else bool(chat.last_at)
                    chat.last_at = at
                yield chat.number, at, sender, sender_key, mask(storable(text)), written, source_id
            elif isinstance(entry, Claim):
                if (label := posixpath.normpath(file.source.place.parent / entry.name)) != file.source.label:
                    self.claimed.add(label)
                    if entry.attached:
                        self.attached.add(label)
            elif isinstance(entry, ImportNote):
                file.notes.append(entry.text)
            else:
                file.skipped[entry] += 1


def storable(text: str) -> str:
    """Half an emoji, which a cut-off message can end in, cannot be written as UTF-8."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text.replace("\r\n", "\n"))
