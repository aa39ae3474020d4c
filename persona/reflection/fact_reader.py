"""Has the model draw facts from a batch. Whatever it writes is checked against the messages."""

import asyncio
import re
from collections.abc import Sequence
from itertools import pairwise

from memory import Item, Memory
from persona.models.protocols import Model
from persona.reasoning.asking import ask, listed
from persona.reasoning.choice_tasks import NoChoice, condition
from persona.reasoning.lexicon import content, outdates, pattern, phrase, word_list, words, written_out
from persona.reasoning.support import invents, missing, plausible, reverses, says_the_same
from persona.reasoning.text_tasks import abstract, criticize, refine, summarize
from persona.reflection.batches import summary_of, transcript
from persona.reflection.notes import Note, Notebook, merged
from persona.reflection.statements import clauses
from persona.reflection.themes import Theme

FACTS_TOKENS = 600
FACTS_GRAMMAR = r"""root ::= "None" | fact ("\n" fact){0,7}
fact ::= [^-*0-9 \n\[] [^\n\[]{8,160} "[" [0-9]{1,3} (", " [0-9]{1,3}){0,3} "]"
"""
MAX_FACT_CHARACTERS = 300
NEIGHBOURS = 2
RELATED_FROM = 0.5
REVISIONS_PER_BATCH = 4
EVIDENCE_PER_FACT = 4
_CITED = re.compile(r"(?P<claim>.+?)\s*(?P<numbers>(?:\[\d{1,4}(?:\s*[,–-]\s*\d{1,4})*\][\s,]*)+)\.?")


class FactReader:
    def __init__(self, model: Model, memory: Memory) -> None:
        self._model = model
        self._embed = memory.embed

    async def facts(self, batch: Sequence[Item]) -> list[Note]:
        notes = []
        taken_back = {
            message
            for message, after in pairwise(batch)
            if after.sender == message.sender and pattern("retraction").match(written_out(after.text))
        }
        for line in listed(await ask(self._model, "facts", FACTS_TOKENS, FACTS_GRAMMAR, transcript=transcript(batch))):
            if len(line) <= MAX_FACT_CHARACTERS and (match := _CITED.fullmatch(line)):
                numbers = sorted({int(number) for number in re.findall(r"\d+", match["numbers"])})
                cited = _sources(match["claim"], [number - 1 for number in numbers if 0 < number <= len(batch)], batch)
                if (
                    cited
                    and taken_back.isdisjoint(cited)
                    and (note := await self._checked(match["claim"], cited, batch))
                ):
                    notes.append(note)
        return notes

    async def summaries(self, batch: Sequence[Item]) -> list[Note]:
        return await summary_of(batch, lambda text, limit: summarize(self._model, text, limit, phrase("summary")))

    async def revise(self, notebook: Notebook, batch: Sequence[Item]) -> None:
        """Criticise the facts that their speaker has come back to, and refine those found wanting."""
        for fact, newer in await asyncio.to_thread(self._revisited, notebook.facts(), batch):
            if not (criticisms := await criticize(self._model, fact.claim, transcript(newer))):
                continue
            claim = await refine(self._model, fact.claim, criticisms, phrase("refinement"))
            if content(claim) == content(fact.claim) or len(claim) > MAX_FACT_CHARACTERS:
                continue
            messages = merged(fact.messages, newer)
            lines = transcript(messages)
            if plausible(claim, lines) and await self._confirms(phrase("supported", claim=claim), lines):
                notebook.retire(fact)
                await asyncio.to_thread(notebook.add, Note("fact", claim, fact.speaker, messages))

    async def observe(self, facts: Sequence[Note], theme: Theme) -> str | None:
        claims = [fact.claim for fact in facts]
        for rule in await abstract(self._model, claims, phrase("observation", name=facts[0].speaker)):
            new = rule not in claims and _names(rule, facts[0].speaker) and not invents(rule, claims)
            if new and await self._confirms(phrase("borne_out", claim=rule), claims):
                return rule
        return None

    async def _checked(self, claim: str, cited: Sequence[Item], batch: Sequence[Item]) -> Note | None:
        """The fact, if its messages state it outright, or come close and the model confirms it on a second look."""
        names = [message.sender for message in batch]
        said = [message.text for message in cited]
        claim = _with_full_name(claim, names)
        if not words(claim) or words(claim)[0] in word_list("pronouns") or missing(words(claim)[0], [*said, *names]):
            return None
        if not plausible(claim, said, names) or any(reverses(claim, text, names) for text in said):
            return None

        def weight(message: Item) -> tuple[int, bool]:
            return -len(missing(claim, [message.text])), _names(claim, message.sender)

        # A question supplies words, but only its answer vouches for them.
        speaker = max([m for m in cited if not m.text.endswith("?")] or cited, key=weight).sender
        own = (clause for message in cited if message.sender == speaker for clause in clauses(message.text))
        outright = claim.startswith(speaker) and any(
            says_the_same(claim.removeprefix(speaker), clause) for clause in own
        )
        if not (outright or await self._confirms(phrase("supported", claim=claim), transcript(cited))):
            return None
        # A word that it took from an uncited message must go when that message is forgotten.
        borrowed = set(missing(claim, [*said, *names]))
        lenders = [message for message in batch if borrowed.intersection(content(message.text))]
        return Note("fact", claim, speaker, merged(cited, lenders))

    async def _confirms(self, question: str, lines: Sequence[str]) -> bool:
        try:
            return await condition(self._model, question, "\n".join(lines))
        except NoChoice:
            return False

    def _revisited(self, facts: Sequence[Note], batch: Sequence[Item]) -> list[tuple[Note, list[Item]]]:
        """The facts most like something that their own speaker said later, each with those messages."""
        if not facts:
            return []
        likeness = self._embed([fact.predicate for fact in facts]) @ self._embed([item.text for item in batch]).T
        said = [list(clauses(message.text)) for message in batch]
        found = []
        for fact, row in zip(facts, likeness, strict=True):
            scores = {
                message: 1.0 if any(outdates(clause, fact.predicate) for clause in own) else float(score)
                for message, own, score in zip(batch, said, row, strict=True)
                if message.sender == fact.speaker and message.order > fact.order
            }
            newer = sorted((m for m in scores if scores[m] >= RELATED_FROM), key=lambda m: -scores[m])
            if newer:
                found.append((scores[newer[0]], fact, merged(newer[:EVIDENCE_PER_FACT])))
        return [(fact, newer) for _, fact, newer in sorted(found, key=lambda row: -row[0])[:REVISIONS_PER_BATCH]]


def _sources(claim: str, places: Sequence[int], batch: Sequence[Item]) -> list[Item]:
    """The cited messages, and those beside them that have the claim's other words: a fact often spans a few texts."""
    cited = [batch[place] for place in places]
    lacking = set(missing(claim, [f"{message.sender} {message.text}" for message in cited]))
    near = (message for place in places for message in batch[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1])
    return list(merged(cited, [message for message in near if lacking.intersection(content(message.text))]))


def _with_full_name(claim: str, names: Sequence[str]) -> str:
    """Turns "Wren lives" into "Wren Hale lives", so that one person's facts all start alike."""
    meant = {name for name in names if re.match(rf"{re.escape(name.split()[0])}\b", claim)}
    if len(meant) != 1 or claim.startswith(name := meant.pop()) or name.split()[0].lower() in word_list("empty"):
        return claim
    return name + claim.removeprefix(name.split()[0])


def _names(claim: str, name: str) -> bool:
    return bool(set(content(claim)) & set(content(name)[:1]))
