"""Puts one of the prompts in `data/prompts/reasoning/` to a model."""

import re
from collections.abc import Sequence

from persona.errors import PersonaError
from persona.models.protocols import Message, Model, Request
from persona.reasoning.passages import sentences
from persona.resources import render


def prompt(task: str, **values: object) -> list[Message]:
    return [Message("user", render(f"prompts/reasoning/{task}.txt", **values))]


def check_fits(model: Model, messages: Sequence[Message], max_tokens: int) -> None:
    needed = max_tokens + sum(model.count_tokens(message.text) for message in messages)
    if needed > model.context:
        raise PersonaError(
            f"The text and its answer need {needed} tokens, and {model.name} takes {model.context}: "
            "summarize the text first."
        )


async def ask(model: Model, task: str, max_tokens: int, *, start: str = "", **values: object) -> str:
    """The likeliest answer, without a last sentence that the token limit cut short."""
    messages = prompt(task, **values)
    check_fits(model, messages, max_tokens)
    answer = await model.complete(Request(messages, max_tokens, temperature=0, start=start))
    text = answer.text.strip()
    if answer.cut_off and len(parts := sentences(text)) > 1 and not text.endswith((".", "!", "?")):
        return text.removesuffix(parts[-1]).strip()
    return text


def listed(answer: str) -> list[str]:
    """An answer's lines without their bullets, headings and repeats. "None" is an empty list."""
    lines = (re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip() for line in answer.split("\n"))
    return [line for line in dict.fromkeys(lines) if line.lower().strip(".*") not in ("", "none") and line[-1] != ":"]
