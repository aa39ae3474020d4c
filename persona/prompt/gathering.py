"""Makes passages of what is recalled, since a text message seldom makes sense alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from memory import Exchange, Hit, Item, View
from memory.ranking import asking
from persona.check.phrases import sentences
from persona.errors import ModelError
from persona.prompt.briefing import Briefing, Passage
from persona.turn import Turn, unstored

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
Measure = Callable[[str, Sequence[Sequence[Item]]], list[float]]

SAME_CONVERSATION_SECONDS = 3 * 3600
LEAST_LIKENESS = 0.4
_FAVOURITE = re.compile(r"\bfav(e|ou?rite)?\b ", re.I)
_ABOUT_NOW = re.compile(r"\b(where (are|r) (you|u)\b(?! from)|(back|around|away|free|busy|right now|rn)\b)", re.I)
_FLEETING = re.compile(r"\b(today|tonight|tomorrow|yesterday|now|rn|morning|night|sleep|going to|gonna)\b|\?", re.I)


def passages(hits: Sequence[Hit], turn: Turn, view: View, length: int) -> Iterator[Passage]:
    """Each hit with its neighbours, nearest first, up to `length` characters. None repeats the window."""
    window = {item.ref for exchange in turn.window for item in (*exchange.turn, *exchange.reply)}
    covered = window | {item.ref for item in turn.overheard}
    for hit in hits:
        if hit.item.ref in covered:
            continue
        near = [
            item
            for item in view.around(hit.item, 6, 7)
            if item == hit.item or (item.ref not in window and item.text not in turn.text and _adjoins(item, hit.item))
        ]
        first = last = near.index(hit.item)
        for step in (1, -1) * 7:
            wider = near[max(0, first + min(step, 0)) : last + max(step, 0) + 1]
            if sum(len(item.text) for item in wider) <= length:
                first, last = near.index(wider[0]), near.index(wider[-1])
        items = near[first : last + 1 + near[last].text.endswith("?")]  # A question brings its answer.
        covered.update(item.ref for item in items)
        yield Passage(items, hit.item, hit.relevance)


def lasting(hits: Sequence[Hit]) -> list[Passage]:
    """The hits that can stand alone and were not about their own day, which a small model would take for today."""
    return [
        Passage([hit.item], hit.item, hit.relevance)
        for hit in hits
        if (hit.item.author, hit.item.kind) != ("bot", "message") and not _FLEETING.search(hit.item.text)
    ]


def at_hand(briefing: Briefing) -> list[Passage]:
    """What is known without recalling it: the card, and what this conversation has told."""
    turn = briefing.turn
    told = [item for exchange in turn.window for item in exchange.turn if asking(item.text) < 0.5]
    told += [*turn.overheard, *(unstored(turn.sender, "contact", note) for note in briefing.perceived)]
    own = sentences(briefing.card)[:30]
    return [Passage([item], item, 0) for item in (*told, *(unstored(briefing.name, "owner", text) for text in own))]


def whereabouts(briefing: Briefing, question: str) -> list[Passage]:
    """The owner's status, for a question about where they are or what they are doing now."""
    item = unstored(briefing.name, "owner", f"Right now I am {briefing.turn.status}")
    return [Passage([item], item, 1, 1)] if briefing.turn.status and _ABOUT_NOW.search(question) else []


def closest_first(question: str, found: Sequence[Passage], measure: Measure) -> list[Passage]:
    # Or any favourite would be close to a question about any other.
    question = _FAVOURITE.sub("", question)
    closeness = measure(question, [passage.items for passage in found]) or [p.relevance for p in found]
    scored = [replace(passage, closeness=cosine) for passage, cosine in zip(found, closeness, strict=True)]
    return sorted(scored, key=lambda passage: -passage.closeness - passage.relevance / 5)


def alike(text: str, samples: Sequence[Exchange], embed: Embed) -> list[Exchange]:
    """The short samples that answer much the same thing as `text`."""
    short = [sample for sample in samples if sum(len(item.text) for item in (*sample.turn, *sample.reply)) < 300]
    likeness = cosines(embed, text, [sample.turn for sample in short]) if short else []
    return [sample for sample, cosine in zip(short, likeness, strict=False) if cosine >= LEAST_LIKENESS]


def cosines(embed: Embed, text: str, runs: Sequence[Sequence[Item]]) -> list[float]:
    """Empty where the embedder cannot be had. Recall has then told the owner that it goes by keyword alone."""
    try:
        vectors = embed([text[:600], *(" ".join(item.text for item in run)[:600] for run in runs)])
    except ModelError:
        return []
    return [float(cosine) for cosine in vectors[1:] @ vectors[0]]


def _adjoins(neighbour: Item, item: Item) -> bool:
    """The bot's own words are no evidence, and the last words of March are no context for June's first."""
    return neighbour.author != "bot" and abs(neighbour.order[0] - item.order[0]) < SAME_CONVERSATION_SECONDS
