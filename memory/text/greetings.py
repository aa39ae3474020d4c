"""Tells a message that could be in anyone's chat from one that is evidence of which chat it is in."""

import re
from functools import cache
from importlib.resources import files

from memory.text.folding import fold

_LAUGHTER = re.compile(r"\b\w?(?:[hj][aei]){2,}\w?\b")


def is_telling(text: str, names: str = "") -> bool:
    """It has a word that is neither part of a greeting, nor a number, nor one of the `names` in its chat."""
    return bool(_words(text) - _greetings() - _words(names))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(\w)\1+", r"\1", _LAUGHTER.sub("", fold(text[:500])))))


@cache
def _greetings() -> frozenset[str]:
    lines = files("persona_data").joinpath("importing/greetings.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in _words(line))
