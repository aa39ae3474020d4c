"""Sorts facts by what they are about."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.encoders import Floats
from persona.reasoning.statements import Embed
from persona.resources import read

LEAST_LIKENESS = 0.35


@dataclass(frozen=True)
class Theme:
    name: str
    shareable: bool


class Themes:
    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        listed = tomllib.loads(read("reasoning/themes.toml"))["themes"]
        self.all = [Theme(theme["name"], theme["shareable"]) for theme in listed]
        self._examples = [(theme, like) for theme, row in zip(self.all, listed, strict=True) for like in row["like"]]
        self._found: dict[str, Theme | None] = {}

    def of(self, texts: Sequence[str]) -> list[Theme | None]:
        """Each text's theme, if it is near one. A name in a text only blurs it. Blocks."""
        if new := [text for text in texts if text not in self._found]:
            for text, likeness in zip(new, self._embed(new) @ self._vectors.T, strict=True):
                nearest = int(np.argmax(likeness))
                self._found[text] = self._examples[nearest][0] if likeness[nearest] >= LEAST_LIKENESS else None
        return [self._found[text] for text in texts]

    @cached_property
    def _vectors(self) -> Floats:
        return self._embed([like for _, like in self._examples])
