"""What the embedded model needs from whatever does its arithmetic."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Runtime(Protocol):
    context: int
    ends: frozenset[int]
    """The tokens that end an answer."""
    markers: Sequence[str]
    """The chat template's control strings."""

    def template(self, messages: Sequence[dict[str, str]]) -> str: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def reuse(self, tokens: Sequence[int]) -> int:
        """Keep as much of the cached state as `tokens` starts with, and say how many tokens that is."""

    def extend(self, tokens: Sequence[int], keep: int = 1) -> NDArray[np.float32]:
        """Read more tokens, and return the logits that follow each of the last `keep`."""


def shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
