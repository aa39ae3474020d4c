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
    """Recall's own, for the best item."""
    closeness: float = 0
    """The cosine between a question and the whole passage."""


@dataclass(frozen=True)
class Briefing:
    name: str
    card: str
    tone: str
    turn: Turn
    perceived: Sequence[str] = ()
    findings: Sequence[str] = ()
    question: str = ""
    """What the turn asks that takes knowledge to answer."""
    memories: Sequence[Passage] = ()
    """Best first."""
    samples: Sequence[Exchange] = ()

    @property
    def said(self) -> str:
        """The turn's text, with what its attachments and links came to."""
        return "\n".join(filter(None, [self.turn.text, *self.perceived]))

    def shown(self) -> list[Item]:
        exchanges = (*self.samples, *self.turn.window)
        return [
            *(item for memory in self.memories for item in memory.items),
            *(item for exchange in exchanges for item in (*exchange.turn, *exchange.reply)),
            *self.turn.overheard,
        ]
