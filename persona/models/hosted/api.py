"""What the three wire formats have in common."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

from persona.models.hosted.providers import Endpoint
from persona.models.protocols import Message, ToolCall, ToolRound, ToolSpec

CONNECT_SECONDS = 10
NO_KEY = "none"
"""The SDKs refuse an empty key, and a server that wants none ignores it."""


@dataclass(frozen=True)
class Call:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float
    seed: int | None = None
    jpeg: bytes = field(default=b"", repr=False)
    """Goes with the last message."""
    tools: Sequence[ToolSpec] = ()
    done: Sequence[ToolRound] = ()

    @property
    def image_url(self) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"


@dataclass(frozen=True)
class Answer:
    text: str
    cut_off: bool
    thought: bool
    """The server says that the model reasoned before it wrote."""
    tokens: int
    calls: Sequence[ToolCall] = ()
    replay: Any = None


class ServerRefusal(Exception):
    """The server answered with an error."""

    def __init__(self, status: int, body: object) -> None:
        self.status = status
        self.body = body


class Unreachable(Exception):
    """No connection could be made, or it broke."""


class Api(Protocol):
    """A module that speaks one wire format. An answer of another shape raises one of `MALFORMED`."""

    def options(self, endpoint: Endpoint, call: Call, effort: str | None) -> dict[str, Any]:
        """The fields of a request that some models refuse."""

    async def ask(self, endpoint: Endpoint, call: Call, options: Mapping[str, Any]) -> Answer: ...

    async def model_names(self, endpoint: Endpoint) -> list[str]: ...


MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


def messages(call: Call) -> list[Any]:
    written: list[Any] = [{"role": message.role, "content": message.text} for message in call.messages]
    if call.jpeg:
        written[-1]["content"] = [
            {"type": "text", "text": call.messages[-1].text},
            {"type": "image_url", "image_url": {"url": call.image_url}},
        ]
    for done in call.done:
        written.append(done.step.replay)
        written += [
            {"role": "tool", "tool_call_id": made.id, "content": result}
            for made, result in zip(done.step.calls, done.results, strict=True)
        ]
    return written


def tools(call: Call) -> list[Any]:
    return [{"type": "function", "function": asdict(tool)} for tool in call.tools]


def tool_calls(message: dict[str, Any]) -> list[ToolCall]:
    """The calls in a message. One without an id gets one, in the message too, so that its result can name it."""
    calls = []
    for number, made in enumerate(message.get("tool_calls", ())):
        made["id"] = made.get("id") or f"call_{number}"
        arguments = made["function"].get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append(ToolCall(made["id"], made["function"]["name"], text))
    return calls
