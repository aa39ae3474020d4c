"""Looks things up for a reply."""

from memory import Memory
from persona.models.protocols import Model
from persona.settings import Settings
from persona.tools.calculator import NotArithmetic, calculate
from persona.turn import Trace, Turn


class Lookup:
    def __init__(self, settings: Settings, memory: Memory) -> None:
        self._settings = settings

    async def look_up(self, turn: Turn, model: Model, trace: Trace) -> list[str]:
        try:
            return [calculate(turn.text)] if turn.sent_to_bot and "*" in turn.text else []
        except NotArithmetic:
            return []
