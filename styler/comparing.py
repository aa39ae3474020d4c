"""Sets two bodies of messages side by side, habit by habit."""

from collections.abc import Iterable
from dataclasses import dataclass

from styler.measuring import measure
from styler.profile import Profile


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
    """The main habits, leaving out any that one side gives no occasion to measure."""
    one, other = (measure(texts, recent_first=False) for texts in (first, second))
    return [
        *(Comparison(label, one.mean(h), other.mean(h), unit) for label, h, unit in _MEANS if _both(h, one, other)),
        *(Comparison(label, one.rate(h, o), other.rate(h, o), "%") for label, h, o in _SHARES if _both(h, one, other)),
    ]


def _both(habit: str, *profiles: Profile) -> bool:
    return all(profile.odds(habit) for profile in profiles)
