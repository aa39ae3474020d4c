"""Reflects on one batch: its facts, its summary, what it makes of older facts, and observations."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from filelock import AsyncFileLock

from memory import Audience, Item
from memory.facts import Facts
from memory.store.owner_names import NAMELESS_SUBJECT
from persona.reflection.bart import Bart
from persona.reflection.batches import as_read, summary_of
from persona.reflection.fact_reader import FactReader
from persona.reflection.notes import Note, Notebook, merged
from persona.reflection.themes import Theme, themes_of

if TYPE_CHECKING:
    from persona.persona import Persona

FACTS_PER_OBSERVATION = 3
"""A theme gets an observation with this many facts, and a new one with each as many more."""
MOST_FACTS_OBSERVED = 6


def owner_as_subject(persona: "Persona", audience: Audience) -> str:
    """The name by which this audience's facts call the owner."""
    name = persona.name_for(audience) or ""
    return NAMELESS_SUBJECT if name.strip().casefold() in ("me", "you", "i", "") else name


class Reflector:
    def __init__(self, persona: "Persona") -> None:
        self._persona = persona
        self._memory = persona.memory
        self._reader = FactReader(persona.model, persona.memory)
        self._bart = Bart(persona.settings.summarizer) if persona.settings.summarizer else None
        self._themes: dict[str, Theme | None] = {}

    async def reflect_on(self, batch: Sequence[Item]) -> list[Item]:
        """Store what one chat's messages yield, and return it. Those that were read meanwhile are left out."""
        async with AsyncFileLock(self._persona.home / "reflection.lock", run_in_executor=False):
            batch = await asyncio.to_thread(lambda: Facts(self._memory).still_unreflected(batch))
            if not batch or not (chat := batch[0].chat_id):
                return []
            notebook = await asyncio.to_thread(Notebook.open, self._memory, chat)
            if messages := as_read(
                batch, await asyncio.to_thread(owner_as_subject, self._persona, Audience.chat(chat))
            ):
                await self._read(notebook, messages)
            refs = await asyncio.to_thread(notebook.commit, batch)
        return await asyncio.to_thread(lambda: self._memory.view(Audience.owner()).get(refs))

    async def _read(self, notebook: Notebook, messages: Sequence[Item]) -> None:
        for fact in await self._reader.facts(messages):
            await asyncio.to_thread(notebook.add, fact)
        await self._reader.revise(notebook, messages)
        if not await asyncio.to_thread(notebook.store.summarized, messages):
            bart = self._bart
            notebook.notes += await (summary_of(messages, bart.summarize) if bart else self._reader.summaries(messages))
        await self._observe(notebook)

    async def _observe(self, notebook: Notebook) -> None:
        # A shared fact has left the chat's audience, and an observation must be drawn from one.
        facts = [fact for fact in notebook.facts() if not fact.shared and fact.claim.startswith(fact.speaker)]
        if all(fact.ref for fact in facts):
            return
        if new := list({fact.predicate for fact in facts} - self._themes.keys()):
            self._themes.update(zip(new, await asyncio.to_thread(themes_of, self._memory, new), strict=True))
        groups: defaultdict[tuple[str, Theme], list[Note]] = defaultdict(list)
        for fact in facts:
            if theme := self._themes[fact.predicate]:
                groups[fact.speaker, theme].append(fact)
        for (speaker, theme), group in groups.items():
            stored = sum(bool(fact.ref) for fact in group)
            if len(group) < FACTS_PER_OBSERVATION or stored == len(group):
                continue
            shown = group[-MOST_FACTS_OBSERVED:]
            note = Note("observation", "", speaker, merged(*(fact.messages for fact in shown)), shown, theme.name)
            earlier = await asyncio.to_thread(notebook.stored_as, note)
            grown = len(group) // FACTS_PER_OBSERVATION > stored // FACTS_PER_OBSERVATION
            if (earlier and (earlier.shared or not grown)) or await asyncio.to_thread(notebook.refuses, note):
                continue
            if claim := await self._reader.observe(shown, theme):
                note.claim = claim
                if earlier:
                    notebook.retire(earlier)
                notebook.notes.append(note)
