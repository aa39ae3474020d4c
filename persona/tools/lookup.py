"""Decides whether a turn needs looking up, and sees it done in time."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING

from memory import Memory, StoreError
from memory.text.secrets import mask
from persona.errors import PersonaError
from persona.models.protocols import Model
from persona.settings import Settings
from persona.tools.calculator import Calculate
from persona.tools.loop import Inquiry
from persona.tools.picker import Picker
from persona.tools.tool import Tool, ToolContext
from persona.turn import Step, Trace, Turn

if TYPE_CHECKING:
    from persona.media.fetching import Fetcher
    from persona.tools.search import Engine

QUESTION_CHARACTERS = 2000
NOTHING_FOUND = "I could not look that up just now."


class Lookup:
    def __init__(
        self, settings: Settings, memory: Memory, fetcher: "Fetcher | None" = None, engine: "Engine | None" = None
    ) -> None:
        self._settings = settings
        self._memory = memory
        self._fetcher = fetcher
        self._engine = engine
        self._picker = Picker(memory)

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        tools: list[Tool] = [Calculate()]
        if self._settings.web_lookups:
            from persona.media.fetching import Fetcher
            from persona.tools.search import WebSearch, engine_for
            from persona.tools.wikipedia import Wikipedia

            fetcher, engine = self._fetcher or Fetcher(), self._engine or engine_for(self._settings)
            tools.append(
                Wikipedia(self._memory, fetcher, self._settings.wikipedia_languages, self._settings.wikipedia_contact)
            )
            tools.append(WebSearch(self._memory, fetcher, engine))
        return {tool.name: tool for tool in tools}

    def warm(self) -> None:
        """Fit the picker now, so that no reply has to. Blocks."""
        self._picker.sorter.fitted()

    async def look_up(self, turn: Turn, model: Model, trace: Trace) -> list[str]:
        """Short sentences for the prompt. Of the turn it reads the text alone, so no memory can get into a query."""
        if not turn.sent_to_bot:
            return []
        question = mask(turn.text)[-QUESTION_CHARACTERS:]
        seconds = self._settings.lookup_seconds
        context = ToolContext(question, model, trace, asyncio.get_running_loop().time() + seconds)
        inquiry = None
        try:
            async with asyncio.timeout(seconds):
                if not (pick := await asyncio.to_thread(self._picker.pick, question, web=self._settings.web_lookups)):
                    return []
                trace.steps.append(Step("look up", f"it sounds like a job for {pick.tool} ({pick.score:.2f})"))
                inquiry = Inquiry(list(self._tools.values()), context, self._settings.lookup_steps)
                await inquiry.reason(turn.time)
        except (TimeoutError, PersonaError, StoreError) as error:
            trace.steps.append(Step("look up", f"stopped: {str(error) or 'out of time'}"))
        return (inquiry.findings or [NOTHING_FOUND]) if inquiry and inquiry.steps else []
