"""Turns a turn's pictures, voice notes and links into short text."""

from collections.abc import Callable

from memory import Memory, View
from persona.models.protocols import Model
from persona.settings import Settings
from persona.turn import Trace, Turn

MAX_ATTACHMENT_BYTES = 50_000_000


def unseen(note: str) -> bool:
    return note.startswith("[a ")


class Senses:
    def __init__(self, settings: Settings, memory: Memory, notify: Callable[[str], None]) -> None:
        self._settings = settings

    async def perceive(self, turn: Turn, view: View, model: Model, trace: Trace) -> list[str]:
        return ["[a file that was not opened]" for _ in turn.attachments]
