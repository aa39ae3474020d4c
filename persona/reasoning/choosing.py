"""The tasks whose answer is a choice. A model that gives likelihoods is never asked to write one."""

import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypeVar
from weakref import WeakKeyDictionary

from persona.errors import ModelError, PersonaError
from persona.models.protocols import Model, Scorer
from persona.reasoning.asking import ask, check_fits, examples, instruction, prompt

Choice = TypeVar("Choice")

CHOICE_TOKENS = 20
NEAR_THE_BEST = 0.6

_yes_bias: WeakKeyDictionary[Model, float] = WeakKeyDictionary()


class NoChoice(ModelError):
    """The model answered, twice, but not with one of the choices."""


async def condition(model: Model, question: str, text: str = "", hint: str = "") -> bool:
    """Answer a yes or no question, about `text` if one is given."""
    if isinstance(model, Scorer):
        if model not in _yes_bias:
            _yes_bias[model] = fmean([await _leaning(model, hint="", **case) for case in examples("balanced")])
        return await _leaning(model, question=question, text=text, hint=hint) > _yes_bias[model]

    def read(answer: str) -> bool | None:
        words = re.findall(r"\b(?:yes|no)\b", answer.lower())
        leads = re.match(r"\W*(yes|no)\b", answer.lower())
        return words[0] == "yes" if leads or len(set(words)) == 1 else None

    return await _insist(model, "condition", CHOICE_TOKENS, read, hint, question=question, text=text)


async def select(
    model: Model, question: str, options: Sequence[str], n: int | None = None, hint: str = ""
) -> list[str]:
    """The options that answer `question`, best first: exactly `n` of them, or as many as fit."""
    options = list(dict.fromkeys(options))
    if n is not None and not 0 <= n <= len(options):
        raise PersonaError(f"{n} cannot be selected from {len(options)} different options: change n or the options.")
    if n == 0 or not options:
        return []
    if isinstance(model, Scorer):
        # What counts is how much likelier the question makes an option: short and common ones are likely anyway.
        answers = [option[:1].upper() + option[1:] for option in options]
        asked = await _likelihoods(model, answers, "answer", question=question, hint=hint)
        unasked = await _likelihoods(model, answers, "answer", question="", hint="")
        gain = {option: with_it - without for option, with_it, without in zip(options, asked, unasked, strict=True)}
        ranked = sorted(options, key=lambda option: -gain[option])
        return ranked[:n] if n else [option for option in ranked if gain[option] > max(gain.values()) * NEAR_THE_BEST]

    def read(answer: str) -> list[str] | None:
        numbers = dict.fromkeys(int(number) for number in re.findall(r"\b\d{1,9}\b", answer))
        chosen = [options[number - 1] for number in numbers if 0 < number <= len(options)]
        chosen = chosen or [option for option in options if re.search(rf"\b{re.escape(option)}\b", answer, re.I)]
        if n is None:
            return chosen if chosen or re.search(r"\bnone\b", answer, re.I) else None
        return chosen[:n] if len(chosen) >= n else None

    limit = CHOICE_TOKENS + 4 * (n or len(options))
    return await _insist(model, "select", limit, read, hint, question=question, options=options, n=n)


async def _leaning(model: Model, **values: object) -> float:
    yes, no = await _likelihoods(model, ["Yes", "No"], "condition", **values)
    return yes - no


async def _likelihoods(model: Model, answers: Sequence[str], task: str, **values: object) -> list[float]:
    assert isinstance(model, Scorer)
    messages = prompt(model, task, **values)
    await check_fits(model, messages, CHOICE_TOKENS)
    return await model.likelihoods(messages, answers)


async def _insist(
    model: Model, task: str, limit: int, read: Callable[[str], Choice | None], hint: str, **values: object
) -> Choice:
    """Ask until `read` understands the answer, twice at most."""
    for reminder in ("", instruction("reminder")):
        answer = await ask(model, task, limit, hint=f"{hint} {reminder}".strip(), **values)
        if (choice := read(answer)) is not None:
            return choice
    raise NoChoice(f"{model.name} did not answer with one of the choices: reword the question or add a hint.")
