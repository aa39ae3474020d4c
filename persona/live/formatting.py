"""Small turns of phrase for what the owner reads."""

from collections.abc import Iterable

from memory import Item


def excerpt(text: str, most: int = 200) -> str:
    """On one line, so that someone's text cannot pass for a line of the bot's."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def transcript(items: Iterable[Item], most: int = 200) -> str:
    return "\n".join(f"{excerpt(item.sender, 40) or 'Seen'}: {excerpt(item.text, most)}" for item in items)
