"""One live chat's window, and the remembering of what is said in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from memory import Account, Audience, Author, Chat, Exchange, Memory, Said, View
from persona.settings import Settings


@dataclass(frozen=True)
class Conversation:
    """Synchronous, like the memory."""

    memory: Memory
    settings: Settings
    chat: Chat

    def view(self) -> View:
        """Made anew for each turn, since pairings change."""
        return self.memory.view(Audience.chat(self.chat.id))

    def window(self) -> list[Exchange]:
        return self.view().window(self.chat.id, self.settings.exchanges_at_hand)

    def hear(self, said: Said) -> list[int]:
        """Store an incoming message. Returns its ref, or nothing if it is stored already."""
        return self.memory.write.add_messages(self.chat, [said])

    def answered(
        self,
        turn: Sequence[int],
        bubbles: Sequence[str],
        sources: Sequence[int],
        name: str,
        time: datetime,
        author: Author = "bot",
    ) -> list[int]:
        """Store the bubbles that were sent in answer to the messages `turn`."""
        sender = Account(self.chat.platform, name)
        said = [Said(sender, author, bubble, time, uuid4().hex) for bubble in bubbles]
        return self.memory.write.add_reply(self.chat, said, turn, sources)

    def clear(self) -> None:
        refs = [item.ref for exchange in self.window() for item in (*exchange.turn, *exchange.reply)]
        self.memory.clear_window(self.chat.id, refs)
