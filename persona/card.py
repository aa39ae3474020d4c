"""The persona card: who the owner is, in their own words. Every audience is shown it."""

from pathlib import Path


def card_path(home: Path) -> Path:
    return home / "card.md"


def read_card(home: Path) -> str:
    """The card without its `#` comment lines; empty if the owner has written nothing."""
    path = card_path(home)
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    return "\n".join(line for line in text.split("\n") if not line.startswith("#")).strip()


def write_card(home: Path, text: str) -> None:
    from persona.resources import render

    card_path(home).write_text(render("prompts/card.md", text=text) + "\n", encoding="utf-8")
