"""Reflection with the embedded model, which only restates clauses that cheaper means have picked out."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from memory import Item, Memory
from persona.models.protocols import Model
from persona.reasoning.batches import heading
from persona.reasoning.notes import Note, Notebook, merged
from persona.reasoning.restating import restate
from persona.reasoning.statements import Sifter, Statement, clauses
from persona.reasoning.themes import Theme
from persona.reasoning.wording import outdates, phrase

NEWS_PER_DAY = 4


class PlainReader:
    def __init__(self, model: Model, memory: Memory) -> None:
        self._model = model
        self._sifter = Sifter(memory)

    async def facts(self, batch: Sequence[Item]) -> list[Note]:
        statements = await asyncio.to_thread(self._sifter.statements, batch)
        return await self._restated([statement for statement in statements if statement.lasting])

    async def summaries(self, batch: Sequence[Item]) -> list[Note]:
        """Each day's main news. Asked for a summary outright, a model of this size mixes up who did what."""
        news = [found for found in await asyncio.to_thread(self._sifter.statements, batch) if not found.lasting]
        summaries = []
        for _, day in groupby(news, lambda found: found.message.time and found.message.time.date()):
            main = sorted(day, key=lambda found: -found.weight)[:NEWS_PER_DAY]
            if told := await self._restated(sorted(main, key=lambda found: found.message.order)):
                messages = merged(*(note.messages for note in told))
                text = " ".join(dict.fromkeys(note.text for note in told))
                summaries.append(
                    Note("summary", f"{heading(messages)} {text}", "", messages, topic=f"{messages[0].ref}")
                )
        return summaries

    async def revise(self, notebook: Notebook, batch: Sequence[Item]) -> None:
        """Retire each fact that its speaker has since contradicted, or ended by a move or the like."""
        said = [(message, clause) for message in batch for clause in clauses(message.text)]
        for fact in notebook.facts():
            newer = (
                clause for message, clause in said if message.sender == fact.speaker and message.order > fact.order
            )
            if any(outdates(clause, fact.predicate) for clause in newer):
                notebook.retire(fact)

    async def observe(self, facts: Sequence[Note], theme: Theme) -> str | None:
        """Names the theme and gathers its facts. Asked for a rule, a model of this size repeats one or invents."""
        return " ".join([phrase("theme", name=facts[0].speaker, theme=theme.name), *(fact.claim for fact in facts)])

    async def _restated(self, statements: Sequence[Statement]) -> list[Note]:
        notes = []
        for statement in statements:
            speaker = statement.message.sender
            if claim := await restate(self._model, statement.text, speaker):
                notes.append(Note("fact", claim, speaker, [statement.message]))
        return notes
