"""Decides what is reflected on and when: at the owner's word, or in the background."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING

from memory import Item
from memory.facts import Facts
from persona.errors import ModelError, PersonaError
from persona.models.protocols import in_background
from persona.reflection.batches import BATCH_TOKENS, batches
from persona.reflection.reflector import Reflector

if TYPE_CHECKING:
    from persona.persona import Persona

POLL_SECONDS = 30.0
LONGEST_PAUSE_SECONDS = 6 * 3600
FAILURES_IN_A_ROW = 3


def due(persona: "Persona", now: float) -> list[Item]:
    """What may be reflected on unasked. Blocks."""
    facts, settings = Facts(persona.memory), persona.settings
    chats: defaultdict[int | None, list[Item]] = defaultdict(list)
    for message in facts.unreflected(live=True):
        chats[message.chat_id].append(message)
    found = [
        message
        for messages in chats.values()
        if len(messages) >= settings.reflect_after_messages
        or now - messages[-1].order[0] >= settings.reflect_after_minutes * 60
        for message in messages
    ]
    if not persona.model.paid:
        found += facts.unreflected(live=False, among_newest=settings.reflect_imported_messages)
    return found


async def reflect(persona: "Persona", messages: Sequence[Item]) -> AsyncIterator[tuple[int, list[Item]]]:
    """Reflect on `messages`, and yield after each batch how many it held and what was stored.

    A batch that the model fails on stays unread and does not hold up the others; its error is raised at the end.
    """
    reflector = Reflector(persona)
    tokens = min(BATCH_TOKENS, await asyncio.to_thread(lambda: persona.model.context) // 3)
    failure, in_a_row = None, 0
    for batch in await asyncio.to_thread(batches, messages, tokens):
        try:
            stored = await reflector.reflect_on(batch)
        except ModelError as error:
            failure, in_a_row = error, in_a_row + 1
            if in_a_row == FAILURES_IN_A_ROW:
                break
        else:
            in_a_row = 0
            yield len(batch), stored
    if failure:
        raise failure


async def keep_reflecting(persona: "Persona") -> None:
    """Reflect on whatever is due, until cancelled. A failure is reported once, and tried again ever more rarely."""
    if not persona.settings.reflect_in_background:
        await asyncio.Event().wait()
    in_background.set(True)
    pause = POLL_SECONDS
    while True:
        await asyncio.sleep(pause)
        try:
            if messages := await asyncio.to_thread(due, persona, time.time()):
                async for _ in reflect(persona, messages):
                    pass
            pause = POLL_SECONDS
        except Exception as error:  # Whatever it is, the chat that hosts this task must go on.
            if pause == POLL_SECONDS:
                cause = (
                    str(error)
                    if isinstance(error, PersonaError)
                    else f"`persona reflect` shows why ({type(error).__name__})."
                )
                persona.notify(f"Reflection is put off until later. {cause}")
            pause = min(pause * 4, LONGEST_PAUSE_SECONDS)
