"""Requests that teach a task by examples, which small models follow better than rules."""

import tomllib
from functools import cache

from persona.models.protocols import Message, Request
from persona.resources import read


@cache
def _lesson(task: str) -> tuple[Message, ...]:
    lesson = tomllib.loads(read(f"prompts/{task}.toml"))
    pairs = ((Message("user", given), Message("assistant", answer)) for given, answer in lesson["examples"])
    return Message("system", lesson["rules"]), *(message for pair in pairs for message in pair)


def by_example(task: str, material: str = "") -> Request:
    """A request for the likeliest short answer, after the rules and examples in `data/prompts/TASK.toml`."""
    lesson = _lesson(task)
    return Request([*lesson, Message("user", material)], 60, temperature=0, stop=["\n"], examples=len(lesson))
