"""The models that the memory is handed. Without them it recalls by keyword."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors from embedders of different names are never compared."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text."""


class Reranker(Protocol):
    def judge(self, query: str, texts: Sequence[str]) -> Floats:
        """The log-odds that each text answers the query."""


class Encoders(Protocol):
    """Picks the models that suit a history's language."""

    def is_english(self, passages: Sequence[str]) -> bool: ...

    def embedder(self, english: bool) -> Embedder: ...

    def reranker(self, english: bool) -> Reranker | None: ...
