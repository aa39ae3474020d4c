"""The Chat Completions API, as Ollama, Gemini, llama.cpp, vLLM and others speak it."""

from collections.abc import Mapping
from typing import Any

from persona.models.hosted.api import Answer, Call, messages, tool_calls, tools
from persona.models.hosted.openai_client import model_names, send
from persona.models.hosted.providers import Endpoint

__all__ = ["ask", "model_names", "options"]


def options(endpoint: Endpoint, call: Call, effort: str | None) -> dict[str, Any]:
    return {
        "max_tokens": call.max_tokens,
        "temperature": call.temperature,
        "seed": None if endpoint.provider.name == "gemini" else call.seed,
        "reasoning_effort": effort,
    }


async def ask(endpoint: Endpoint, call: Call, options: Mapping[str, Any]) -> Answer:
    body: dict[str, Any] = {"model": endpoint.model, "messages": messages(call), **options}
    if "max_tokens" not in options:  # Ollama knows only the old name, reasoning models only the new one.
        body["max_completion_tokens"] = call.max_tokens
    if call.tools:
        body["tools"] = tools(call)
    answer = await send(endpoint, "/chat/completions", body)

    choice, usage = answer["choices"][0], answer.get("usage") or {}
    total, prompt, written = (int(usage.get(f"{part}_tokens") or 0) for part in ("total", "prompt", "completion"))
    if str(choice.get("finish_reason")).startswith("content_filter"):  # Gemini then sends no message at all.
        return Answer("", cut_off=False, thought=False, tokens=total)
    message = {name: value for name, value in choice["message"].items() if value is not None}
    content = message.get("content", "")
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return Answer(
        text="".join(part["text"] for part in parts if part["type"] == "text"),
        cut_off=choice.get("finish_reason") == "length",
        thought=bool(
            message.get("reasoning")
            or message.get("reasoning_content")
            or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
            or total > prompt + written > 0  # Gemini's thinking shows only in the total.
        ),
        tokens=total,
        calls=tool_calls(message),
        replay=message,
    )
