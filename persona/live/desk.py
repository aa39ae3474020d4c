"""What the behaviours in this package share."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from datetime import datetime
from weakref import WeakValueDictionary

from memory import Audience, Item
from memory.doors import Door, Mode
from memory.held import HeldReplies, Traces
from memory.inbox import Inbox
from memory.jottings import Jottings
from persona.live import claim
from persona.live.channel import Button, Channel
from persona.live.conversation import Conversation
from persona.live.directory import Directory, mode_of
from persona.live.hunches import Hunches
from persona.live.limits import Budget
from persona.live.post import Note, Post
from persona.persona import Persona


class Desk:
    """Whatever reads or writes the store blocks, and is called from a worker thread."""

    def __init__(self, persona: Persona, channels: Sequence[Channel], clock: Callable[[], float]) -> None:
        self.persona = persona
        self.memory = persona.memory
        self.settings = persona.settings
        self.clock = clock
        self.channels = {channel.platform: channel for channel in channels}
        self.directory = Directory(self.memory)
        self.doors = self.directory.doors
        self.inbox = Inbox(self.memory.database)
        self.held = HeldReplies(self.memory.database)
        self.traces = Traces(self.memory.database)
        self.jottings = Jottings(self.memory.database)
        self.transaction = self.memory.database.transaction
        self.budget = Budget(self.jottings, self.settings.daily_tokens, clock)
        self.hunches = Hunches(self.memory)
        self.post = Post(self.channels, self.owner_of, clock)
        self.stopping = asyncio.Event()
        self.learned = False
        """The owner's writing has changed since the style profile was last measured."""
        self.erased = False
        """Something was erased, and its bytes may still be in the database's files."""
        self._floors: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def now(self) -> datetime:
        """In whole seconds, like incoming messages, so that those of one second stay in order of arrival."""
        return datetime.fromtimestamp(int(self.clock())).astimezone()

    def owner_of(self, platform: str) -> str | None:
        return claim.owner_of(self.memory, self.settings, platform)

    def conversation(self, door: Door) -> Conversation:
        return Conversation(self.memory, self.settings, door.chat)

    def read(self, refs: Sequence[int]) -> list[Item]:
        """Stored items, for the owner's eyes."""
        return self.memory.view(Audience.owner()).get(refs)

    def erase(self, refs: Sequence[int]) -> None:
        """Forget at once. Wiping the files is slow and anyone can delete a message, so `wipe` does that in batches."""
        with self.transaction():
            self.memory.forget(refs)
        self.erased = self.learned = True

    def measure_style(self) -> None:
        if self.learned:
            self.learned = False
            self.persona.styles.rebuild()

    def wipe(self) -> None:
        if self.erased:
            self.erased = False
            if self.memory.forget().text_lingers:
                self.erased = True

    def tell(self, platform: str, text: str, *buttons: Button) -> None:
        self.post.tell(Note(text, platform, buttons))

    def mode(self, door: Door) -> Mode:
        return mode_of(door, self.settings)

    def is_open(self, door: Door) -> bool:
        """Messages here are heard."""
        return door.access == "allowed" and self.mode(door) != "off"

    def is_resting(self, door: Door) -> bool:
        """Messages here wait."""
        paused = door.paused or self.jottings.get("paused", False)
        return door.chat.kind != "owner" and bool(paused or door.quiet_until > self.clock())

    def floor(self, door: Door) -> asyncio.Lock:
        """Held while a reply goes out, so that the bubbles of two never mingle."""
        return self._floors.setdefault(door.id, asyncio.Lock())

    async def wait(self, seconds: float) -> None:
        """Sleep, unless or until the service is stopping."""
        if seconds > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
