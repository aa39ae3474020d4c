"""Draws bubbles and notes."""

import re

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.status import Status
from rich.text import Text


def printable(text: str) -> str:
    """Without the control characters that would let a message command the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


class Screen:
    def __init__(self, name: str) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        self._name = printable(name)

    def bubble(self, text: str) -> None:
        width = min(self.console.width, 72)
        self.console.print(Panel(Text(printable(text)), box.ROUNDED, expand=False, border_style="cyan"), width=width)

    def note(self, text: str, style: str = "dim") -> None:
        self.console.print(printable(text), style=style)

    def typing(self) -> Status:
        return self.console.status(Text(f"{self._name} is typing", style="dim"), spinner="simpleDots")
