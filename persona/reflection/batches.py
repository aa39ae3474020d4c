"""Cuts conversation into the batches that are reflected on, and writes one out for a model."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from memory import Item
from persona.reasoning.lexicon import phrase
from persona.reasoning.passages import sentences, shorten
from persona.reasoning.support import plausible, reverses
from persona.reasoning.text_tasks import quote
from persona.reflection.notes import Note

BATCH_TOKENS = 3000
CHECKING_TOKENS = 2000
ENOUGH_MESSAGES = 30
"""A batch with this many ends at the end of its day."""
MESSAGE_CHARACTERS = 1000
SUMMARY_TOKENS = 150
WORTH_A_SUMMARY = 4


def estimated_tokens(message: Item) -> int:
    return len(message.text[:MESSAGE_CHARACTERS].encode()) // 3 + 15


def estimated_cost(messages: Iterable[Item]) -> int:
    """The tokens that a hosted model bills for reflecting: it reads each batch twice, then checks and revises."""
    return round(sum(2 * sum(map(estimated_tokens, batch)) + CHECKING_TOKENS for batch in batches(messages)), -3)


def batches(messages: Iterable[Item], tokens: int = BATCH_TOKENS) -> list[list[Item]]:
    """Runs of one chat's messages that have one audience, oldest first."""
    runs: defaultdict[object, list[list[Item]]] = defaultdict(list)
    sizes: defaultdict[object, int] = defaultdict(int)
    for message in messages:
        audience = message.chat_id, message.scope
        run = runs[audience]
        full = sizes[audience] + estimated_tokens(message) > tokens
        if not run or full or (len(run[-1]) >= ENOUGH_MESSAGES and _day(message) != _day(run[-1][-1])):
            run.append([])
            sizes[audience] = 0
        run[-1].append(message)
        sizes[audience] += estimated_tokens(message)
    return sorted((batch for run in runs.values() for batch in run), key=lambda batch: batch[0].order)


def as_read(batch: Sequence[Item], owner: str) -> list[Item]:
    """With the owner under one name, and a namesake told apart, so that no claim passes for the owner's word."""

    def name(message: Item) -> str:
        if message.author == "owner":
            return owner
        sender = " ".join(message.sender.split())
        namesake = sender.casefold() in (owner.casefold(), owner.split()[0].casefold(), "")
        return phrase("namesake", name=sender).strip() if namesake else sender

    # What the bot made of a picture or a link stands in brackets, and is nobody's word.
    spoken = [replace(m, sender=name(m), text=re.sub(r"(?m)^\[.*\]$", "", m.text).strip()) for m in batch]
    return [message for message in spoken if message.text]


def transcript(messages: Iterable[Item]) -> list[str]:
    return [quote(replace(message, text=shorten(message.text, MESSAGE_CHARACTERS))) for message in messages]


def heading(messages: Sequence[Item]) -> str:
    first, last = _day(messages[0]), _day(messages[-1])
    if not (first and last):
        return phrase("undated")
    return phrase("day", day=first) if first == last else phrase("days", first=first, last=last)


async def summary_of(batch: Sequence[Item], summarize: Callable[[str, int], Awaitable[str]]) -> list[Note]:
    """The sentences of a summary that the batch supports. It cites the whole batch, since all of it was shown."""
    if len(batch) < WORTH_A_SUMMARY:
        return []
    lines = transcript(replace(message, time=None) for message in batch)
    names = [message.sender for message in batch]
    labels = tuple(f"{name}:" for name in names)  # A copied line sums nothing up.
    kept = [
        sentence
        for sentence in sentences(await summarize("\n".join(lines), SUMMARY_TOKENS))
        if not sentence.startswith(labels)
        if plausible(sentence, lines, names) and not reverses(sentence, "\n".join(lines), names)
    ]
    text = " ".join([heading(batch), *kept])
    return [Note("summary", text, "", batch, topic=f"{batch[0].ref}")] if kept else []


def _day(message: Item) -> str | None:
    return f"{message.time.day} {message.time:%B %Y}" if message.time else None
