"""The habits by name, as `persona profile` shows them and as the owner overrides them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from styler.lexicon import table


@dataclass(frozen=True)
class HabitInfo:
    section: str
    label: str
    takes: str | list[str] = "rate"
    """A "rate", a "number", "any" words, or one of a list of outcomes."""
    rare: bool = False
    """Shown only for an owner who does it."""
    silences: Sequence[str] = ()
    """Habits that stop too when the owner sets this one to 0."""
    needs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Stock outcomes for other habits, for when the owner sets this one and those were never observed."""


@cache
def habits() -> dict[str, HabitInfo]:
    sections = table("habits").items()
    return {name: HabitInfo(section, **entry) for section, entries in sections for name, entry in entries.items()}
