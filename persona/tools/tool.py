"""What a tool is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from persona.models.protocols import Model
from persona.turn import Trace

FINDING_CHARACTERS = 240


@dataclass(frozen=True)
class ToolContext:
    """All that a tool may know of the turn. There is no memory and no window in it."""

    question: str
    model: Model
    trace: Trace
    until: float
    """The loop time by which a tool should hand in what it has."""


@dataclass(frozen=True)
class Result:
    observation: str
    """For a model that decides what to do next."""
    findings: Sequence[str] = ()
    """Short sentences for the reply's prompt. There are none when the tool failed."""


class Tool(Protocol):
    name: str
    description: str
    parameter: str

    async def run(self, argument: str, context: ToolContext) -> Result:
        """A failure is a result without findings, or `Unreadable`."""
