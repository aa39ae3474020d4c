"""Finds what a small model made up: words that nothing it was shown accounts for. English only."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from persona.check.phrases import plain
from persona.resources import lines

_ABOUT_ONESELF = re.compile(
    r"\b(i|im|ive|id|ill|my|me|we|weve|our|just)\b"
    r"|^(had|got|went|been|was|made|\w+ing|\w+ed) (a|an|the|some|to|at|in|for)\b"
)
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,] )[A-Z][a-z]+|\d+")
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.snowball import EnglishStemmer

    stem: Callable[[str], str] = EnglishStemmer().stem
    return stem


def _stems(text: str) -> dict[str, str]:
    words = re.findall(r"\d+|[^\W\d]+", plain(text))
    return {str(_NUMBERS.index(word)) if word in _NUMBERS[2:] else _stemmer()(word): word for word in words}


@cache
def _everyday() -> frozenset[str]:
    return frozenset(_stems(" ".join(lines("words/everyday.txt"))))


def new_words(text: str, known: Iterable[str]) -> list[str]:
    """The words of `text` that say something, and that are in no form in `known`."""
    seen = _stems("\n".join(known))
    return [word for stem, word in _stems(text).items() if stem not in seen and stem not in _everyday()]


def invented(sentence: str, known: Iterable[str], *, asked: bool) -> list[str]:
    """In chat, a sentence is free to comment and to ask. What it says of oneself, and its names, need backing.

    Where one was `asked` something, all that is not a question is about oneself.
    """
    claims = (asked or _ABOUT_ONESELF.search(plain(sentence))) and not sentence.endswith("?")
    return new_words(sentence if claims else " ".join(_NAME_OR_NUMBER.findall(sentence)), known)
