"""Measures how one person texts, and rewrites a draft in that way. Pure and synchronous."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Profile:
    typical_words: int = 12

    def pause(self, bubble: str, rng: Random) -> float:
        return (1 + len(bubble) / 6) * rng.uniform(0.7, 1.3)


@dataclass(frozen=True)
class Edit:
    stage: str
    before: str
    after: str


@dataclass(frozen=True)
class Styled:
    bubbles: Sequence[str]
    edits: Sequence[Edit]


def restyle(text: str, profile: Profile, rng: Random) -> Styled:
    return Styled([part for part in re.split(r"\s*\n\s*", text.strip()) if part], [])
