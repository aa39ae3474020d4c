"""One module for each habit. It measures the habit in the owner's messages and applies it to a draft."""

from collections.abc import Iterable
from random import Random
from typing import Protocol

from styler.habits import (
    accents,
    bubbles,
    capitals,
    commas,
    contractions,
    dashes,
    emoji,
    endings,
    fillers,
    intensifiers,
    laughter,
    sentences,
    spelling,
    stretching,
    subjects,
    typography,
    wording,
)
from styler.profile import Profile
from styler.text import Draft, Message, Seen


class Habit(Protocol):
    __name__: str

    def measure(self, message: Message) -> Iterable[Seen]: ...

    def apply(self, draft: Draft, profile: Profile, rng: Random) -> None: ...


# The order matters: words are settled before their lengths decide the bubbles, and marks before capitals.
HABITS: tuple[Habit, ...] = (
    intensifiers,
    wording,
    subjects,
    spelling,
    contractions,
    bubbles,
    dashes,
    laughter,
    fillers,
    sentences,
    emoji,
    commas,
    endings,
    stretching,
    capitals,
    accents,
    typography,
)
