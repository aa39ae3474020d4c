"""Messages and tools as Chat Completions writes them. Cohere writes them the same way."""

import json
from dataclasses import asdict
from typing import Any

from persona.models.hosted.api import Call
from persona.models.protocols import ToolCall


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
