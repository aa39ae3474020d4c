"""Cuts a briefing down until its prompt fits the model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory import Exchange, Item
from persona.errors import PersonaError
from persona.models.protocols import Continuer, Model
from persona.reply import rendering
from persona.reply.briefing import Briefing

PER_MESSAGE = 8
"""Tokens that a chat template spends around each message."""
TEMPLATE_TOKENS = 60
"""What some templates add to every prompt."""
LONGEST_ITEM = 1500
"""Characters of one stored item."""
SHORTEST = 40


def answer_tokens(words: int, model: Model) -> int:
    """Room for a reply that runs well over its planned words."""
    return min(60 + 2 * words, model.context // 4)


def fit(briefing: Briefing, model: Model) -> Briefing:
    """What is worth least goes first: samples, old exchanges, weak memories, and last the ends of long texts."""
    budget = model.context - answer_tokens(briefing.plan.words, model)
    for smaller in _shrinking(_clipped(briefing, budget * 4, LONGEST_ITEM), budget * 4):
        if _tokens(smaller, model) <= budget:
            return smaller
    raise PersonaError(f"No prompt fits in {model.context} tokens: raise `context_tokens`, or choose another model.")


def _tokens(briefing: Briefing, model: Model) -> int:
    messages = rendering.transcript(briefing) if isinstance(model, Continuer) else rendering.chat(briefing)
    # A transcript's prompt also holds the messages that the model has written so far.
    around = TEMPLATE_TOKENS + isinstance(model, Continuer) * answer_tokens(briefing.plan.words, model)
    return around + sum(model.count_tokens(message.text) + PER_MESSAGE for message in messages)


def _shrinking(briefing: Briefing, length: int) -> Iterator[Briefing]:
    yield briefing
    for window, memories in ((3, 3), (0, 1), (0, 0)):
        while briefing.samples:
            yield (briefing := replace(briefing, samples=briefing.samples[:-1]))
        while briefing.earlier:
            yield (briefing := replace(briefing, earlier=briefing.earlier[1:]))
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
        return [replace(item, text=clip(item.text, item_length)) for item in given]

    def exchanges(given: Sequence[Exchange]) -> list[Exchange]:
        return [Exchange(items(exchange.turn), items(exchange.reply)) for exchange in given]

    turn = briefing.turn
    return replace(
        briefing,
        card=clip(briefing.card, length),
        memories=[
            replace(passage, items=items(passage.items), best=items([passage.best])[0]) for passage in briefing.memories
        ],
        samples=exchanges(briefing.samples),
        earlier=exchanges(briefing.earlier),
        answer=clip(briefing.answer, length),
        perceived=[clip(note, length) for note in briefing.perceived],
        findings=[clip(finding, length) for finding in briefing.findings],
        turn=replace(
            turn,
            text=clip(turn.text, length),
            quoted=clip(turn.quoted, item_length),
            status=clip(turn.status, item_length),
            window=exchanges(turn.window),
            overheard=items(turn.overheard),
        ),
    )


def clip(text: str, length: int) -> str:
    """Keeps both ends, since a long paste has its question at one of them."""
    return text if len(text) <= length else f"{text[: length // 2]} … {text[-(length // 2) :]}"
