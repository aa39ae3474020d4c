"""What the behaviours in this package share."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from weakref import WeakValueDictionary

from memory import Audience, Item
from memory.store.bot_state import BotState
from memory.store.held import HeldReplies, Traces
from memory.store.inbox import Inbox
from memory.store.live_chats import LiveChat, Mode
from memory.store.outbox import Outbox, Unsent
from memory.store.owner_names import NAMELESS
from persona.live import claim
from persona.live.channel import Button, Channel
from persona.live.conversation import Conversation
from persona.live.directory import Directory, mode_of, place_of
from persona.live.limits import Budget
from persona.live.notifier import Notice, Notifier
from persona.persona import Persona


class BotContext:
    """Whatever reads or writes the store blocks, and is called from a worker thread."""

    def __init__(self, persona: Persona, channels: Sequence[Channel], clock: Callable[[], float]) -> None:
        self.persona = persona
        self.memory = persona.memory
        self.settings = persona.settings
        self.clock = clock
        self.channels = {channel.platform: channel for channel in channels}
        self.directory = Directory(self.memory)
        self.live_chats = self.directory.live_chats
        self.inbox = Inbox(self.memory.database)
        self.held = HeldReplies(self.memory.database)
        self.traces = Traces(self.memory.database)
        self.state = BotState(self.memory.database)
        self.transaction = self.memory.database.transaction
        self.budget = Budget(self.state, self.settings.daily_tokens, clock)
        self.outbox = Outbox(self.memory.database)
        self.notifier = Notifier(self.channels, self.owner_of, clock)
        self.stopping = asyncio.Event()
        self.alarms: dict[int, int] = {}
        """By chat: the outbox's number for a warning of distress, which is sent unless a held reply says it first."""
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

    def conversation(self, live_chat: LiveChat) -> Conversation:
        return Conversation(self.memory, self.settings, live_chat.chat)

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
            if self.memory.wipe().text_lingers:
                self.erased = True

    def tell(self, platform: str, text: str, *buttons: Button) -> None:
        """Answer the owner, who can ask again if it gets lost."""
        self.notifier.tell(Notice(text, platform, buttons))

    def report(self, live_chat: LiveChat | None, text: str, *buttons: Button, quote: str = "") -> None:
        """Tell the owner something about a chat, even if a crash comes first. People's words go in `quote`."""
        pairs = [(button.label, button.action) for button in buttons]
        notice = Unsent(
            live_chat.chat.platform if live_chat else "", text, live_chat.id if live_chat else None, True, quote, pairs
        )
        self.dispatch(self.outbox.add(notice), notice)

    def notify(self, live_chat: LiveChat, text: str) -> None:
        """Send a chat a notice. In the owner's own account it would come from the owner, so none is sent there."""
        if not live_chat.via:
            notice = Unsent(live_chat.chat.platform, text, live_chat.id, to_owner=False)
            self.dispatch(self.outbox.add(notice), notice)

    def dispatch(self, number: int, notice: Unsent) -> None:
        """Send what is in the outbox under this number, and then take it out."""
        text, done = f"{notice.text}\n{notice.quote}".strip(), partial(self.outbox.remove, number)
        place = None if notice.to_owner else place_of(self.live_chats.get(notice.chat or 0))
        note = Notice(text, notice.platform, [Button(*pair) for pair in notice.buttons], done)
        self.notifier.notify(place, note) if place else self.notifier.tell(note)

    def name_in(self, live_chat: LiveChat) -> str | None:
        """What this chat knows the owner as."""
        return self.persona.name_for(Audience.chat(live_chat.id))

    def signature(self, live_chat: LiveChat) -> str:
        """The sender of what is stored in the owner's name there."""
        return self.name_in(live_chat) or NAMELESS

    def has_looked(self, chat_id: int) -> None:
        """The owner has seen to the chat, so distress no longer holds its replies."""
        self.live_chats.update(chat_id, distress=False)

    def mode(self, live_chat: LiveChat) -> Mode:
        return mode_of(live_chat, self.settings)

    def is_open(self, live_chat: LiveChat) -> bool:
        """Messages here are heard."""
        return live_chat.access == "allowed" and self.mode(live_chat) != "off"

    def is_resting(self, live_chat: LiveChat) -> bool:
        """Messages here wait."""
        paused = live_chat.paused or self.state.get("paused", False)
        return live_chat.chat.kind != "owner" and bool(paused or live_chat.quiet_until > self.clock())

    def floor(self, live_chat: LiveChat) -> asyncio.Lock:
        """Held while a reply goes out, so that the bubbles of two never mingle."""
        return self._floors.setdefault(live_chat.id, asyncio.Lock())

    async def wait(self, seconds: float) -> None:
        """Sleep, unless or until the service is stopping."""
        if seconds > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
