"""Cuts a briefing down until its prompt fits the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memory import Exchange, Item
from persona.errors import PersonaError
from persona.models.protocols import Message, Model
from persona.prompt.briefing import Briefing

PER_MESSAGE = 8
"""Tokens that a chat template spends around each message."""
LONGEST_ITEM = 1500
"""Characters of one stored item."""
SHORTEST = 40


def fit(
    briefing: Briefing,
    write: Callable[[Briefing], Sequence[Message]],
    model: Model,
    window_tokens: int,
    answer_tokens: int,
) -> Briefing:
    """What is worth least goes first: samples, old exchanges, weak memories, and last the ends of long texts."""
    budget = model.context - answer_tokens
    briefing = _clipped(briefing, budget * 4, LONGEST_ITEM)
    window = list(briefing.turn.window)
    sizes = [sum(model.count_tokens(item.text) for item in (*each.turn, *each.reply)) for each in window]
    while window and sum(sizes) > window_tokens:
        del window[0], sizes[0]
    for smaller in _shrinking(replace(briefing, turn=replace(briefing.turn, window=window)), budget * 4):
        if sum(model.count_tokens(message.text) + PER_MESSAGE for message in write(smaller)) + PER_MESSAGE <= budget:
            return smaller
    raise PersonaError(f"No prompt fits in {model.context} tokens: raise `context_tokens`, or choose another model.")


def _shrinking(briefing: Briefing, length: int) -> Iterator[Briefing]:
    yield briefing
    for window, memories in ((3, 3), (0, 1), (0, 0)):
        while briefing.samples:
            yield (briefing := replace(briefing, samples=briefing.samples[:-1]))
        while len(briefing.turn.overheard) > window:
            yield (briefing := replace(briefing, turn=replace(briefing.turn, overheard=briefing.turn.overheard[1:])))
        while len(briefing.turn.window) > window:
            yield (briefing := replace(briefing, turn=replace(briefing.turn, window=briefing.turn.window[1:])))
        while len(briefing.memories) > memories:
            yield (briefing := replace(briefing, memories=briefing.memories[:-1]))
        while length > (LONGEST_ITEM if window else SHORTEST):
            length = length * 2 // 3
            yield (briefing := _clipped(briefing, length, min(length, LONGEST_ITEM)))


def _clipped(briefing: Briefing, length: int, item_length: int) -> Briefing:
    def items(given: Sequence[Item]) -> list[Item]:
        return [replace(item, text=_clip(item.text, item_length)) for item in given]

    def exchanges(given: Sequence[Exchange]) -> list[Exchange]:
        return [Exchange(items(exchange.turn), items(exchange.reply)) for exchange in given]

    turn = briefing.turn
    return replace(
        briefing,
        card=_clip(briefing.card, length),
        memories=[
            replace(passage, items=items(passage.items), best=items([passage.best])[0]) for passage in briefing.memories
        ],
        samples=exchanges(briefing.samples),
        perceived=[_clip(note, length) for note in briefing.perceived],
        findings=[_clip(finding, length) for finding in briefing.findings],
        turn=replace(
            turn,
            text=_clip(turn.text, length),
            quoted=_clip(turn.quoted, item_length),
            status=_clip(turn.status, item_length),
            window=exchanges(turn.window),
            overheard=items(turn.overheard),
        ),
    )


def _clip(text: str, length: int) -> str:
    """Keeps both ends, since a long paste has its question at one of them."""
    return text if len(text) <= length else f"{text[: length // 2]} … {text[-(length // 2) :]}"
