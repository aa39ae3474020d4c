"""Whether the owner bothers with accents: también or tambien."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Draft, Message, Seen, yes

# These are letters in their own right, and a word without them is often another word: año, schön.
_LETTERS = "ñäöüå"


def measure(message: Message) -> Iterator[Seen]:
    for word in () if message.english else message.words:
        if proper := _accented().get(_strip(word.key)):
            yield "accents.umlauts" if set(proper) & set(_LETTERS) else "accents", yes(word.key == proper)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    for bubble in (bubble for bubble in draft.bubbles if not bubble.english):
        drops, drops_umlauts = (profile.draw(habit, rng) == "no" for habit in ("accents", "accents.umlauts"))
        kept = "ñ" if drops_umlauts else _LETTERS
        for word in bubble.words if drops else ():
            if word.key:
                word.text = "".join(letter if letter.lower() in kept else _strip(letter) for letter in word.text)


def _strip(text: str) -> str:
    """Latin letters only: in other scripts such marks are part of the alphabet."""
    if text.isascii():
        return text
    return "".join(base if (base := unicodedata.normalize("NFD", letter)[0]).isascii() else letter for letter in text)


@cache
def _accented() -> dict[str, str]:
    return {_strip(word): word for word in listed("accented")}
