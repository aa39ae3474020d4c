"""Words held for effect: sooo, heyyy."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Draft, Message, Seen

_HELD = re.compile(r"([^\W\d])\1{2,}")


def measure(message: Message) -> Iterator[Seen]:
    for word in message.words:
        if word.key in _letters():
            yield f"stretching/{word.key}", "no"
        elif plain := _plain(word.key):
            yield f"stretching/{plain}", "yes"
            yield "stretching.letters", str(min(len(word.key) - len(plain), 6))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("stretching"):
        return
    for bubble in draft.bubbles:
        for word in bubble.words:
            if not word.name and (plain := _plain(word.key)) and profile.rate("stretching") < 0.01:
                word.respell(plain)
        for word in (word for word in bubble.words if word.key in _letters() and not word.name):
            if not draft.grave and profile.does(f"stretching/{word.key}", rng):
                at = word.key.rindex(letter := _letters()[word.key])
                word.respell(word.key[:at] + letter * int(profile.draw("stretching.letters", rng) or 2) + word.key[at:])
                break


@cache
def _letters() -> dict[str, str]:
    return {entry[:-2]: entry[-1] for entry in listed("stretchable")}


@lru_cache(maxsize=50_000)
def _plain(key: str) -> str | None:
    """The listed word that this one is a stretched form of."""
    if not _HELD.search(key):
        return None
    return next((plain for keep in (r"\1", r"\1\1") if (plain := _HELD.sub(keep, key)) in _letters()), None)
