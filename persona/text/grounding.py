"""Compares what a model wrote with what it was shown."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from memory.text.keywords import stopwords
from persona.text.phrases import plain
from styler.parsing import read_draft

_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_MONTHS = re.compile(r"(jan|febr?)(uary)?|march|april|june|july|august|(sept|nov|dec)(ember)?|october")


@cache
def stemmer() -> Callable[[str], str]:
    """Importing nltk takes seconds, so the first call must not be on the event loop."""
    from nltk.stem.snowball import EnglishStemmer

    stem: Callable[[str], str] = EnglishStemmer().stem
    return stem


def _stem(word: str) -> str:
    if word in _NUMBERS[2:]:
        return str(_NUMBERS.index(word))
    return word[:3] if _MONTHS.fullmatch(word) else stemmer()(word)


def _stems(text: str) -> dict[str, str]:
    return {_stem(word): word for word in re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d),(?=\d{3})", "", plain(text)))}


def new_words(text: str, known: Iterable[str]) -> list[str]:
    """The words of `text` that say something, and that are in no form in `known`."""
    seen = _stems("\n".join(known))
    return [word for stem, word in _stems(text).items() if stem not in seen and word not in stopwords()]


def new_names(text: str, known: Iterable[str]) -> list[str]:
    """The numbers in `text` that are not in `known`, and in English the names: other languages capitalise more."""
    message = read_draft(text, english=True)
    names = re.findall(r"(?<=[\w,] )[A-Z][a-z]+", text) if message.english else []
    particulars = " ".join([*names, *re.findall(r"(?<![<:\w])\d[\d,]*", text)])
    return new_words(particulars, known) if particulars else []
