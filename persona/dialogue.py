"""A chat with the persona on this computer: what the console and `Persona.reply` share."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import uuid4

from memory import Account, Audience, Exchange, Said
from persona.check import instead_of_held, introduction
from persona.errors import PersonaError
from persona.live.conversation import Conversation
from persona.turn import Attachment, Reply, Step, Turn, unstored

if TYPE_CHECKING:
    from persona.persona import Persona


class OwnDialogue:
    """The owner's own chat. It sees everything, and is kept."""

    def __init__(self, persona: "Persona") -> None:
        self._persona = persona
        chat = persona.memory.people.open_chat("console", "console", "Console", "owner", live=True)
        self._conversation = Conversation(persona.memory, persona.settings, chat)

    async def say(self, text: str, attachments: Sequence[Attachment] = ()) -> Reply:
        view, window = await asyncio.to_thread(lambda: (self._conversation.view(), self._conversation.window()))
        turn = _turn(text, self._persona.name, window, attachments)
        reply = _released(await self._persona.compose(turn, view), turn, self._persona.name)
        await asyncio.to_thread(self._remember, turn, reply)
        return reply

    def clear(self) -> None:
        self._conversation.clear()

    def _remember(self, turn: Turn, reply: Reply) -> None:
        text = "\n".join(filter(None, [turn.text, *reply.perceived]))
        with self._persona.memory.database.transaction():
            heard = self._conversation.hear(
                Said(Account("console", turn.sender), "owner", text, turn.time, uuid4().hex)
            )
            self._conversation.answered(heard, reply.bubbles, reply.sources, turn.sender, datetime.now())


class Preview:
    """What a contact would get. Nothing is stored, and the window is gone with this object."""

    def __init__(self, persona: "Persona", contact: str) -> None:
        self._persona = persona
        self.contact = persona.memory.people.find_contact(contact)
        self._window: list[Exchange] = []

    @property
    def notice(self) -> str:
        """What this contact would be told before the first reply."""
        return introduction(self._persona.name, [])

    async def say(self, text: str, attachments: Sequence[Attachment] = ()) -> Reply:
        view = await asyncio.to_thread(self._persona.memory.view, Audience.contact(self.contact.id))
        turn = _turn(text, self.contact.name, tuple(self._window), attachments)
        reply = _released(await self._persona.compose(turn, view), turn, self._persona.name)

        heard = [unstored(turn.sender, "contact", part, turn.time) for part in (turn.text, *reply.perceived) if part]
        sent = [unstored(self._persona.name, "bot", bubble, turn.time) for bubble in reply.bubbles]
        self._window.append(Exchange(heard, sent))
        del self._window[: max(0, len(self._window) - self._persona.settings.window_exchanges)]
        return reply

    def clear(self) -> None:
        self._window.clear()


Dialogue = OwnDialogue | Preview


def _turn(text: str, sender: str, window: Sequence[Exchange], attachments: Sequence[Attachment]) -> Turn:
    if not text.strip() and not attachments:
        raise PersonaError("The message is empty: write something to answer.")
    # Bytes that a terminal could not decode arrive as lone surrogates, which nothing further on can take.
    return Turn(text.encode(errors="replace").decode(), sender, datetime.now(), window, attachments=attachments)


def _released(reply: Reply, turn: Turn, name: str) -> Reply:
    """Here nobody stands by to approve a held reply, so a line that promises nothing takes its place."""
    if not reply.held:
        return reply
    reply.trace.steps.append(Step("held", f"{reply.held}: a bot would ask the owner before sending {reply.text!r}"))
    return replace(reply, bubbles=[instead_of_held(reply.held, turn.text, name)])
