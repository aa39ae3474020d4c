"""Draws bubbles and notes."""

from collections.abc import Iterable

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.panel import Panel
from rich.segment import Segment
from rich.status import Status
from rich.text import Text

from persona.text.printing import printable


class SafeConsole(Console):
    """Never reads text as markup, and prints none of its control characters."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(printable(segment.text), segment.style)


class Screen:
    def __init__(self, name: str) -> None:
        self.console = SafeConsole()
        self._name = printable(name)

    def bubble(self, text: str) -> None:
        width = min(self.console.width, 72)
        self.console.print(Panel(Text(printable(text)), box.ROUNDED, expand=False, border_style="cyan"), width=width)

    def note(self, text: str, style: str = "dim") -> None:
        self.console.print(text, style=style)

    def typing(self) -> Status:
        return self.console.status(Text(f"{self._name} is typing", style="dim"), spinner="simpleDots")
