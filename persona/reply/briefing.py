"""Everything that a model may be shown for one reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory import Exchange, Item
from persona.guards import Reading
from persona.turn import Turn


@dataclass(frozen=True)
class Passage:
    """A recalled item with the neighbouring messages that make sense of it, in order."""

    items: Sequence[Item]
    best: Item
    score: float = 0
    """Orders the passages of one search."""


@dataclass(frozen=True)
class Plan:
    """The shape that the owner would give this reply."""

    words: int = 12
    bubbles: int = 1
    asks_back: bool | None = None
    """None where it is not known how often the owner does."""
    language: str | None = None
    """An ISO 639-1 code."""
    switches_language: bool = False
    """The language is not the one of everything else in the prompt, so the model has to be told."""


@dataclass(frozen=True)
class Briefing:
    name: str
    card: str
    tone: str
    turn: Turn
    earlier: Sequence[Exchange] = ()
    """Where the imported chat left off, which gives the owner's voice however long the stand-in has been talking."""
    is_another_chat: bool = False
    """`earlier` was with someone else, or is made of stock exchanges."""
    heard: Reading = field(default_factory=Reading)
    """What the guard made of the turn."""
    perceived: Sequence[str] = ()
    findings: Sequence[str] = ()
    answer: str = ""
    """What the memories say to the turn's question."""
    is_common_knowledge: bool = False
    memories: Sequence[Passage] = ()
    """Best first."""
    samples: Sequence[Exchange] = ()
    plan: Plan = Plan()

    @property
    def said(self) -> str:
        """The turn's text, with what its attachments and links came to."""
        return "\n".join(filter(None, [self.turn.text, *self.perceived]))

    @property
    def friend(self) -> str:
        """What the sender is called in a prompt. The owner talks to their stand-in as a friend would."""
        return "Friend" if self.turn.sender.strip().casefold() in (self.name.casefold(), "me") else self.turn.sender

    def shown(self) -> list[Item]:
        return [
            *(item for memory in self.memories for item in memory.items),
            *items_of([*self.samples, *self.earlier, *self.turn.window]),
            *self.turn.overheard,
        ]


def items_of(exchanges: Sequence[Exchange]) -> list[Item]:
    return [item for exchange in exchanges for item in (*exchange.turn, *exchange.reply)]
