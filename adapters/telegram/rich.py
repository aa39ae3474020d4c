"""Flattens a rich message, which python-telegram-bot hands over as raw JSON.

New types of block keep coming, so this goes by the keys that hold words and never by type.
"""

from typing import Any

# In reading order.
_PARTS = ("summary", "text", "alternative_text", "expression", "blocks", "items", "cells", "caption", "credit")


def flatten(node: Any) -> str:
    """A line for each block, list item and table row."""
    if isinstance(node, list):  # Runs of text in different styles.
        return "".join(map(flatten, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    lines = [line for key in _PARTS for line in _lines(key, node.get(key))]
    return " ".join(filter(None, [flatten(node.get("label")), "\n".join(filter(None, lines))]))


def _lines(key: str, value: Any) -> list[str]:
    match key, value:
        case "blocks" | "items", list():
            return [flatten(block) for block in value]
        case "cells", list():
            return [" | ".join(map(flatten, row)) if isinstance(row, list) else flatten(row) for row in value]
    return [flatten(value)]
