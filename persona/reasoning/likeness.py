"""Vectors of the fixed examples that statements and facts are compared with."""

from memory import Memory
from memory.encoders import Floats

_vectors: dict[tuple[str, tuple[str, ...]], Floats] = {}


def example_vectors(memory: Memory, examples: tuple[str, ...]) -> Floats:
    """Made once for each embedder, which follows the history's language. Blocks."""
    key = memory.embedder_name, examples
    if key not in _vectors:
        _vectors[key] = memory.embed(examples)
    return _vectors[key]
