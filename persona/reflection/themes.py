"""Sorts facts by what they are about."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from memory import Memory
from memory.search.vectors import Floats
from persona.resources import read

LEAST_LIKENESS = 0.35

_vectors: dict[str, Floats] = {}


@dataclass(frozen=True)
class Theme:
    name: str
    shareable: bool
    place: int


@cache
def _examples() -> list[tuple[Theme, str]]:
    rows = tomllib.loads(read("reasoning/themes.toml"))["themes"]
    return [
        (Theme(row["name"], row["shareable"], place), like) for place, row in enumerate(rows) for like in row["like"]
    ]


def _example_vectors(memory: Memory) -> Floats:
    """Made once for each embedder, which follows the history's language."""
    if (embedder := memory.embedder_name) not in _vectors:
        _vectors[embedder] = memory.embed([like for _, like in _examples()])
    return _vectors[embedder]


def themes_of(memory: Memory, texts: Sequence[str]) -> list[Theme | None]:
    """Each text's theme, if it is near one. A name in a text only blurs it. Blocks."""
    if not texts:
        return []
    likeness = memory.embed(texts) @ _example_vectors(memory).T
    return [_examples()[row.argmax()][0] if row.max() >= LEAST_LIKENESS else None for row in likeness]
