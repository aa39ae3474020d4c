"""Distils new conversation into summaries, facts and observations."""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from persona.persona import Persona


async def keep_reflecting(persona: "Persona") -> None:
    await asyncio.Event().wait()
