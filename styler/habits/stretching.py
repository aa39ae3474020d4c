"""Words held for effect: sooo, heyyy."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from random import Random

from styler.boundaries import negates
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, yes

_HELD = re.compile(r"([^\W\d])\1{2,}")


def measure(message: Message) -> Iterator[Seen]:
    # "ohhh" and "hmmm" are spellings of their own.
    words = [word for word in message.words if word.key and not word.laugh and word.key not in listed("openers")]
    held = [word.key for word in words if _HELD.search(word.key)]
    if words:
        yield "stretching", yes(held)
    for key in held:
        if plain := _plain(key):
            yield "stretching.which", plain
            yield "stretching.letters", str(min(len(key) - len(plain), 6))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("stretching"):
        return
    rate, owed = profile.rate("stretching"), rng.random()
    for bubble in draft.bubbles:
        for word in bubble.words:
            if not word.name and word.key not in listed("openers") and (plain := _plain(word.key)):
                word.respell(plain)
        owed += rate
        words = [word for word in bubble.words if word.key in _letters() and not word.name]
        words = words or [clause.words[-1] for clause in bubble.clauses if bubble.english and _can_trail(clause)]
        if owed >= 1 and words and not draft.grave:
            [word] = rng.choices(words, [0.02 + profile.rate("stretching.which", word.key) for word in words])
            at = word.key.rindex(letter := _letters().get(word.key, word.key[-1]))
            word.respell(word.key[:at] + letter * int(profile.draw("stretching.letters", rng) or 2) + word.key[at:])
            owed -= 1


def _can_trail(clause: Clause) -> bool:
    """Any short everyday word can be held at the end of a clause: "see youuu"."""
    key = clause.key(len(clause.words) - 1)
    everyday = (key in listed("english") and len(key) < 6) or (len(key) < 5 and key.endswith(tuple("eywmnr")))
    return (
        everyday and key.isalpha() and not any(word.name or word.laugh or negates(word) for word in clause.words[-1:])
    )


@cache
def _letters() -> dict[str, str]:
    return {entry[:-2]: entry[-1] for entry in listed("stretchable")}


@lru_cache(maxsize=50_000)
def _plain(key: str) -> str | None:
    """The listed word that this one is a stretched form of."""
    if not _HELD.search(key):
        return None
    return next((plain for keep in (r"\1", r"\1\1") if (plain := _HELD.sub(keep, key)) in _letters()), None)
