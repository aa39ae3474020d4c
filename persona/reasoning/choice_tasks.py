"""The tasks whose answer is a choice. A model that follows a grammar can write nothing else."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from persona.errors import ModelError, PersonaError
from persona.models.protocols import Model
from persona.reasoning.asking import ask, instruction

Choice = TypeVar("Choice")

CHOICE_TOKENS = 20
YES_OR_NO = 'root ::= "Yes" | "No"'


class NoChoice(ModelError):
    """The model answered, twice, but not with one of the choices."""


async def condition(model: Model, question: str, text: str = "", hint: str = "") -> bool:
    """Answer a yes or no question, about `text` if one is given."""

    def read(answer: str) -> bool | None:
        words = re.findall(r"\b(?:yes|no)\b", answer.lower())
        leads = re.match(r"\W*(yes|no)\b", answer.lower())
        return words[0] == "yes" if leads or len(set(words)) == 1 else None

    return await _insist(model, "condition", CHOICE_TOKENS, YES_OR_NO, read, hint, question=question, text=text)


async def select(
    model: Model, question: str, options: Sequence[str], n: int | None = None, hint: str = ""
) -> list[str]:
    """The options that answer `question`, best first: exactly `n` of them, or as many as fit."""
    options = list(dict.fromkeys(options))
    if n is not None and not 0 <= n <= len(options):
        raise PersonaError(f"{n} cannot be selected from {len(options)} different options: change n or the options.")
    if n == 0 or not options:
        return []

    def read(answer: str) -> list[str] | None:
        numbers = dict.fromkeys(int(number) for number in re.findall(r"\b\d{1,9}\b", answer))
        chosen = [options[number - 1] for number in numbers if 0 < number <= len(options)]
        chosen = chosen or [option for option in options if re.search(rf"\b{re.escape(option)}\b", answer, re.I)]
        if n is None:
            return chosen if chosen or re.search(r"\bnone\b", answer, re.I) else None
        return chosen[:n] if len(chosen) >= n else None

    limit = CHOICE_TOKENS + 4 * (n or len(options))
    numbers = " | ".join(f'"{number}"' for number in range(1, len(options) + 1))
    several = f'n (", " n){{{n - 1}}}' if n else f'"None" | n (", " n){{0,{len(options) - 1}}}'
    return await _insist(
        model,
        "select",
        limit,
        f"root ::= {several}\nn ::= {numbers}",
        read,
        hint,
        question=question,
        options=options,
        n=n,
    )


async def _insist(
    model: Model, task: str, limit: int, grammar: str, read: Callable[[str], Choice | None], hint: str, **values: object
) -> Choice:
    """Ask until `read` understands the answer, twice at most."""
    for reminder in ("", instruction("reminder")):
        answer = await ask(model, task, limit, grammar, hint=f"{hint} {reminder}".strip(), **values)
        if (choice := read(answer)) is not None:
            return choice
    raise NoChoice(f"{model.name} did not answer with one of the choices: reword the question or add a hint.")
