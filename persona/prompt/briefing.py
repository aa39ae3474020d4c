"""Everything that a model may be shown for one reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory import Exchange, Item
from persona.turn import Turn


@dataclass(frozen=True)
class Passage:
    """A recalled item with the neighbouring messages that make sense of it, in order."""

    items: Sequence[Item]
    best: Item
    relevance: float


@dataclass(frozen=True)
class Briefing:
    name: str
    card: str
    tone: str
    turn: Turn
    perceived: Sequence[str] = ()
    findings: Sequence[str] = ()
    memories: Sequence[Passage] = ()
    """Best first."""
    samples: Sequence[Exchange] = ()

    def shown(self) -> list[Item]:
        exchanges = (*self.samples, *self.turn.window)
        return [
            *(item for memory in self.memories for item in memory.items),
            *(item for exchange in exchanges for item in (*exchange.turn, *exchange.reply)),
            *self.turn.overheard,
        ]
