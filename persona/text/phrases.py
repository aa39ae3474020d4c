"""Recognises questions and other kinds of sentences by their wording, from a file for each language in `data/words`."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from persona.resources import read
from persona.text.language import closest_language

LANGUAGES = ("en", "es")
LONGEST_SENTENCE = 500
"""Longer ones are read in overlapping pieces, so that no pattern takes long."""
_DRAWN_OUT = re.compile(r"([a-z])\1\1+")


@cache
def _phrases(language: str) -> dict[str, Any]:
    return tomllib.loads(read(f"words/phrases-{language}.toml"))


def plain(text: str) -> str:
    """In lower case, without accents, apostrophes or opening marks."""
    return re.sub("[\u0300-\u036f'’`¿¡*_]", "", unicodedata.normalize("NFKD", text.casefold()))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?…])\s+|(?<=[。！？])|\n+", text) if part.strip()]


@cache
def _pattern(language: str, kind: str) -> re.Pattern[str]:
    parts = _phrases(language)["parts"]

    def filled(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda part: filled(parts[part[1]]), pattern)

    return re.compile(rf"(?<!\w)(?:{filled('|'.join(_phrases(language)['patterns'][kind]))})(?!\w)")


def matches(kind: str, text: str) -> bool:
    """Whether a sentence of `text` has one of the patterns of this kind, in any language."""
    for language in LANGUAGES:
        spellings = _phrases(language)["spellings"]
        for sentence in sentences(_DRAWN_OUT.sub(r"\1", plain(text))):
            written_out = "".join(spellings.get(part, part) for part in re.split(r"(\w+)", " ".join(sentence.split())))
            starts = range(0, len(written_out), LONGEST_SENTENCE // 2)
            if any(_pattern(language, kind).search(written_out, at, at + LONGEST_SENTENCE) for at in starts):
                return True
    return False


def lines(kind: str, texts: Sequence[str]) -> list[str]:
    """The stock lines of this kind, in the language of `texts`."""
    return list(_phrases(closest_language(texts, LANGUAGES))["lines"][kind])


def asks(sentence: str) -> bool:
    return bool(re.search(r"[?？؟]", sentence)) or matches("question", sentence)


def open_questions(text: str, *, has_context: bool = False) -> list[str]:
    """The questions in `text` but for plain small talk. A bare "why?" counts if there is something before it."""
    parts = sentences(re.sub(r"https?://\S+", "", text)[-1000:])
    leans = has_context or len(parts) > 1

    def is_open(part: str) -> bool:
        return leans if matches("follow_up", part) else asks(part) and not matches("small_talk", part)

    return list(filter(is_open, parts))
