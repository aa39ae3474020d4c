"""OpenAI's Responses API."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from persona.models.hosted.api import Answer, Call
from persona.models.hosted.openai_client import model_names, send
from persona.models.hosted.providers import Endpoint
from persona.models.protocols import ToolCall

__all__ = ["ask", "model_names", "options"]


def options(endpoint: Endpoint, call: Call, effort: str | None) -> dict[str, Any]:
    return {
        "temperature": call.temperature,
        "reasoning": effort and {"effort": effort},
        # Nothing is stored, so the reasoning behind a tool call can only be replayed if it is handed over.
        "include": ["reasoning.encrypted_content"] if call.tools else None,
    }


async def ask(endpoint: Endpoint, call: Call, options: Mapping[str, Any]) -> Answer:
    body = {"model": endpoint.model, "input": _input(call), "max_output_tokens": call.max_tokens, "store": False}
    if call.tools:
        body["tools"] = [{"type": "function", "strict": False, **asdict(tool)} for tool in call.tools]
    answer = await send(endpoint, "/responses", {**body, **options})

    output, usage = answer["output"], answer.get("usage") or {}
    tokens = int(usage.get("total_tokens") or 0)
    if (answer.get("incomplete_details") or {}).get("reason") == "content_filter":
        return Answer("", cut_off=False, thought=False, tokens=tokens)
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    return Answer(
        text="".join(part["text"] for part in parts if part["type"] == "output_text"),
        # Other servers that speak this API call every answer complete.
        cut_off=answer.get("status") == "incomplete" or (usage.get("output_tokens") or 0) >= call.max_tokens,
        thought=any(item["type"] == "reasoning" for item in output),
        tokens=tokens,
        calls=[
            ToolCall(item["call_id"], item["name"], item["arguments"])
            for item in output
            if item["type"] == "function_call"
        ],
        replay=output,
    )


def _input(call: Call) -> list[Any]:
    # The type is optional for OpenAI, but llama.cpp refuses an assistant's message without it.
    items: list[Any] = [{"type": "message", "role": message.role, "content": message.text} for message in call.messages]
    if call.jpeg:
        items[-1]["content"] = [
            {"type": "input_text", "text": call.messages[-1].text},
            {"type": "input_image", "image_url": call.image_url, "detail": "auto"},
        ]
    for done in call.done:
        items += done.step.replay
        items += [
            {"type": "function_call_output", "call_id": made.id, "output": result}
            for made, result in zip(done.step.calls, done.results, strict=True)
        ]
    return items
