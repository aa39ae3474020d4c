"""Sets two bodies of messages side by side, habit by habit."""

from collections.abc import Iterable
from dataclasses import dataclass

from styler.measuring import measure


@dataclass(frozen=True)
class Comparison:
    label: str
    first: float
    second: float
    unit: str
    """`%` for a share between 0 and 1."""


_SHARES = (
    ("Starts with a capital", "capitals.first", "yes"),
    ("Writes I as a capital", "capitals.i", "yes"),
    ("Ends with no mark", "ending.statement", "none"),
    ("Ends with a full stop", "ending.statement", "."),
    ("Ends with !", "ending.statement", "!"),
    ("Has a comma", "commas", "yes"),
    ("Drops the apostrophe", "contractions", "bare"),
    ("Spells out contractions", "contractions", "expanded"),
    ("Abbreviates", "abbreviations", "yes"),
    ("Has emoji", "emoji", "yes"),
    ("Laughs", "laughter", "yes"),
    ("Opens with a filler", "openers", "yes"),
)
_MEANS = (("Words per message", "words", "words"), ("Sentences per message", "sentences", "sentences"))


def compare(first: Iterable[str], second: Iterable[str]) -> list[Comparison]:
    """The main habits, always the same ones. A habit that a side gives no occasion for counts as 0."""
    one, other = (measure(texts, recent_first=False) for texts in (first, second))
    return [
        *(Comparison(label, one.mean(habit), other.mean(habit), unit) for label, habit, unit in _MEANS),
        *(Comparison(label, one.rate(*outcome), other.rate(*outcome), "%") for label, *outcome in _SHARES),
    ]
