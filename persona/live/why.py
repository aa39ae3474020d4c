"""Keeps a reply's trace, and explains it to the owner."""

from typing import Any

from memory.text.secrets import mask
from persona.live.context import BotContext
from persona.live.formatting import excerpt
from persona.turn import Trace


def pack(trace: Trace) -> dict[str, Any]:
    """Memories are kept as refs, so that a trace never holds a copy of one."""
    return {
        "memories": [item.ref for item in trace.memories],
        "samples": len(trace.samples),
        "steps": [mask(f"{step.name}: {excerpt(step.detail, 400)}") for step in trace.steps],
        "tokens": trace.tokens,
    }


def explain(bot: BotContext, chat_id: int | None) -> str:
    """The latest reply in one chat, or in any."""
    latest = bot.traces.latest(chat_id)
    if not latest:
        return "There is no reply to explain yet."
    chat_id, trace = latest
    reply = " / ".join(bubble.text for bubble in bot.read(trace["reply"]))
    memories = [
        f"- [{item.ref}] {item.sender or item.kind}, {item.chat or 'taught'}: {excerpt(item.text)}"
        for item in bot.read(trace["memories"])
    ]
    return "\n".join(
        [
            f"To {bot.memory.people.chat(chat_id).label}: “{excerpt(reply)}”",
            "Memories shown:" if memories else "No memories were shown.",
            *memories,
            *trace["steps"],
            f"Samples of your style: {trace['samples']}. Tokens: {trace['tokens']:,}.",
        ]
    )
