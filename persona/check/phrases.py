"""The guards' patterns and stock lines, a file for each language in `data/guards`."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from persona.language import language_of
from persona.resources import read

LANGUAGES = ("en", "es")
LONGEST_SENTENCE = 500
"""Longer ones are read in overlapping pieces, so that no pattern takes long."""
_DRAWN_OUT = re.compile(r"([a-z])\1\1+")


@cache
def _guards(language: str) -> dict[str, Any]:
    return tomllib.loads(read(f"guards/{language}.toml"))


def plain(text: str) -> str:
    """In lower case, without accents, apostrophes or opening marks."""
    return re.sub("[\u0300-\u036f'’`¿¡*_]", "", unicodedata.normalize("NFKD", text.casefold()))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?…])\s+|(?<=[。！？])|\n+", text) if part.strip()]


@cache
def _pattern(language: str, kind: str, name: str) -> re.Pattern[str]:
    parts = {**_guards(language)["parts"], "name": re.escape(plain(name) or "you")}

    def filled(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda part: filled(parts[part[1]]), pattern)

    return re.compile(rf"(?<!\w)(?:{filled('|'.join(_guards(language)['patterns'][kind]))})(?!\w)")


def matches(kind: str, text: str, name: str = "") -> bool:
    """Whether a sentence of `text` has one of the patterns of this kind, in any language."""
    for language in LANGUAGES:
        spellings = _guards(language)["spellings"]
        for sentence in sentences(_DRAWN_OUT.sub(r"\1", plain(text))):
            written_out = "".join(spellings.get(part, part) for part in re.split(r"(\w+)", " ".join(sentence.split())))
            starts = range(0, len(written_out), LONGEST_SENTENCE // 2)
            if any(_pattern(language, kind, name).search(written_out, at, at + LONGEST_SENTENCE) for at in starts):
                return True
    return False


def language_for(texts: Sequence[str]) -> str:
    """Of the guards' languages, the one that the texts are closest to."""
    words = re.findall(r"[¿¡]|\w+", " ".join(texts)[-2000:].casefold())
    words = [plain(word) or word for word in words]
    return max(LANGUAGES, key=lambda language: sum(map(_guards(language)["common"].split().count, words)))


def lines(kind: str, name: str, texts: Sequence[str]) -> list[str]:
    """The stock lines of this kind, in the language of `texts`."""
    return [line.format(name=name) for line in _guards(language_for(texts))["lines"][kind]]


def can_read(texts: Sequence[str]) -> bool:
    """Whether the guards know this conversation's language. Too little Latin text to tell counts as yes."""
    language = language_of(texts)
    if language:
        return language in LANGUAGES
    letters = [letter for letter in plain(" ".join(texts)) if letter.isalpha()]
    return sum(letter.isascii() for letter in letters) * 2 >= len(letters)
