"""The fidelity report: what was measured, and what may be concluded from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from persona.fidelity.classifier import Estimate
from persona.fidelity.trial import Answers
from persona.resources import render

LABELS = {"persona": "Persona", "plain": "Plain prompt", "earlier": "You, earlier"}
EXAMPLES = 6


@dataclass(frozen=True)
class Score:
    style: Estimate
    """A ROC AUC: at 0.5 the classifier cannot tell the replies from the real ones, at 1 it always can."""
    meaning: Estimate
    """The mean cosine between a reply and the real one."""


@dataclass(frozen=True)
class HabitComparison:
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
    habits: Sequence[HabitComparison]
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
    def findings(self) -> list[str]:
        """The result in sentences, which claim a difference only where the intervals support it."""
        persona, plain, earlier = (self.scores[who] for who in LABELS)
        if earlier.style.clearly_below(persona.style):
            ceiling = "Its style is still further from yours than your own earlier messages are."
        else:
            ceiling = "This many replies do not show that its style is further off than your own earlier messages."
        return [
            _standing("style", persona.style, plain.style, lower_is_better=True),
            _standing("meaning", persona.meaning, plain.meaning, lower_is_better=False),
            ceiling,
        ]

    @property
    def verdict(self) -> str:
        return " ".join(self.findings)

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


def _standing(measure: str, persona: Estimate, plain: Estimate, *, lower_is_better: bool) -> str:
    if f"{persona.value:.2f}" == f"{plain.value:.2f}":
        return f"In {measure}, Persona is level with a plain prompt."
    side = "ahead of" if (persona.value < plain.value) == lower_is_better else "behind"
    if persona.clearly_below(plain) or plain.clearly_below(persona):
        return f"In {measure}, Persona is clearly {side} a plain prompt."
    return f"In {measure}, Persona is {side} a plain prompt, by a margin that could be chance."
