"""The fidelity report: what was measured, and what may be concluded from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from persona.fidelity.classifier import Separation
from persona.fidelity.trial import Answers
from persona.resources import render

LABELS = {"persona": "Persona", "plain": "Plain prompt", "earlier": "You, earlier"}
EXAMPLES = 6


@dataclass(frozen=True)
class Closeness:
    """The mean cosine between a reply and the real one, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    style: Separation
    meaning: Closeness


@dataclass(frozen=True)
class Habit:
    label: str
    unit: str
    """With "%", the values are shares from 0 to 1."""
    values: dict[str, float]
    """For "real", and for each key of `LABELS`."""

    def shown(self, who: str) -> str:
        return f"{self.values[who]:.0%}" if self.unit == "%" else f"{self.values[who]:.1f}"


@dataclass(frozen=True)
class Report:
    owner: str
    model: str
    since: datetime | None
    """When the held-out conversations begin."""
    scores: dict[str, Score]
    """For each key of `LABELS`."""
    habits: Sequence[Habit]
    answers: Sequence[Answers]
    stopped: str = ""
    """Why fewer replies were compared than planned."""

    @property
    def tokens(self) -> int:
        return sum(answers.tokens for answers in self.answers)

    @property
    def basis(self) -> str:
        since = f" since {self.since.day} {self.since:%B %Y}" if self.since else ""
        return f"{len(self.answers)} held-out replies{since}, answered by {self.model}."

    @property
    def verdict(self) -> str:
        """Claims a difference only where the intervals support it."""
        persona, plain, earlier = (self.scores[who].style for who in LABELS)
        if persona.clearly_below(plain):
            first = "Persona is clearly closer to your style than a plain prompt."
        elif plain.clearly_below(persona):
            first = "A plain prompt is clearly closer to your style than Persona."
        elif f"{persona.auc:.2f}" == f"{plain.auc:.2f}":
            first = "Persona and a plain prompt came out level."
        else:
            side = "ahead of" if persona.auc < plain.auc else "behind"
            first = f"Persona came out {side} a plain prompt, by a margin that could be chance with this many replies."
        if earlier.clearly_below(persona):
            return f"{first} It is still easier to tell from you than your own earlier messages are."
        if persona.auc <= earlier.auc:
            return f"{first} It was as hard to tell from you as your own earlier messages."
        return f"{first} Your own earlier messages scored better, by a margin that could be chance."

    def as_json(self) -> dict[str, Any]:
        """The figures, without the text of any message."""
        return {
            "owner": self.owner,
            "model": self.model,
            "since": self.since and self.since.isoformat(),
            "replies": len(self.answers),
            "tokens": self.tokens,
            "verdict": self.verdict,
            **{who: asdict(score) for who, score in self.scores.items()},
            "habits": [{"label": habit.label, "unit": habit.unit, **habit.values} for habit in self.habits],
            "stopped": self.stopped or None,
        }

    def as_html(self, *, examples: bool = True) -> str:
        """One self-contained page. Its examples are the first answers, whose order is random, and not the best."""
        return render("fidelity/report.html", report=self, labels=LABELS, examples=self.answers[: EXAMPLES * examples])
