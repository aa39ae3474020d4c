"""Puts one of the prompts in `data/prompts/reasoning/` to a model."""

import asyncio
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any

from persona.errors import PersonaError
from persona.models.protocols import Message, Model, Request
from persona.reasoning.passages import sentences
from persona.resources import read, render

_DIVIDER = "\n---\n"
"""Parts a prompt's rules from the material that they apply to."""


def instruction(task: str, **values: object) -> str:
    return render(f"prompts/reasoning/{task}.txt", **values)


@cache
def examples(task: str) -> list[dict[str, Any]]:
    return list(tomllib.loads(read("reasoning/examples.toml")).get(task, []))


def prompt(task: str, **values: object) -> list[Message]:
    """The task, after any worked examples of it."""
    rules, _, material = instruction(task, **values).partition(_DIVIDER)
    messages = [Message("system", rules)]
    for example in examples(task):
        shown = instruction(task, hint="", **example).partition(_DIVIDER)[2]
        messages += [Message("user", shown), Message("assistant", example["answer"])]
    return [*messages, Message("user", material)]


async def count_tokens(model: Model, text: str) -> int:
    """Off the event loop, since the embedded model may have to be loaded first."""
    return await asyncio.to_thread(model.count_tokens, text)


async def check_fits(model: Model, messages: Sequence[Message], max_tokens: int) -> None:
    needed = max_tokens + await count_tokens(model, "\n".join(message.text for message in messages))
    if needed > model.context:
        raise PersonaError(
            f"The text and its answer need {needed} tokens, and {model.name} takes {model.context}: "
            "summarize the text first."
        )


async def ask(model: Model, task: str, max_tokens: int, grammar: str = "", **values: object) -> str:
    """The likeliest answer, without a last sentence that the token limit cut short."""
    messages = prompt(task, **values)
    await check_fits(model, messages, max_tokens)
    answer = await model.complete(Request(messages, max_tokens, temperature=0, grammar=grammar))
    text = answer.text.strip()
    if answer.cut_off and len(parts := sentences(text)) > 1 and not text.endswith((".", "!", "?")):
        return text.removesuffix(parts[-1]).strip()
    return text


def listed(answer: str) -> list[str]:
    """An answer's lines without their bullets, headings and repeats. "None" is an empty list."""
    lines = (re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip() for line in answer.split("\n"))
    return [line for line in dict.fromkeys(lines) if line.lower().strip(".*") not in ("", "none") and line[-1] != ":"]
