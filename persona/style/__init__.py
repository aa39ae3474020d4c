"""The owner's style profiles."""

from pathlib import Path

from memory import Memory, View
from persona.settings import Settings
from styler import Profile


class Styles:
    def __init__(self, home: Path, memory: Memory, settings: Settings) -> None:
        self._home = home

    def rebuild(self) -> None:
        """Measure everything again."""

    def for_view(self, view: View) -> Profile:
        return Profile()
