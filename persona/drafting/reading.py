"""How the embedded model answers a question: from one passage, in that passage's words, or not at all.

Told to say "I don't know" when its notes are silent, a small model says it at random. So code decides
whether a passage bears on the question, and whether the answer really came from it.
"""

import re
import tomllib
from functools import cache
from typing import Any

from persona.check.faults import trim
from persona.check.grounding import new_words
from persona.drafting.evidence import evidence
from persona.models.protocols import Message, Model, Request, Scorer
from persona.prompt import Briefing, Passage
from persona.prompt.writing import dated, transcript
from persona.resources import read
from persona.turn import Step, Trace

LEAST_SUPPORT = 4.4
OFF_SUBJECT = 1.5
"""What it costs a passage not to mention the "dad" of "what's your dad called?"."""
PER_COSINE = 9
PER_LOG_ODDS = 1 / 4
READINGS = 2
_WHEN = re.compile(r"\b(when|what (date|year|month)|how long ago)\b", re.IGNORECASE)
_WHOSE = re.compile(r"\b(?:your|ur) (?:(?:fav\w*|new|old|first|last|best) )*([a-z]+)", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"\b(what|who|where|when|which|why|how|tell me)", re.IGNORECASE)


@cache
def _prompts() -> dict[str, Any]:
    return tomllib.loads(read("prompts/reply_reading.toml"))


async def supporting(briefing: Briefing, model: Scorer, trace: Trace) -> list[Passage]:
    """The passages that bear on the question, best first."""

    async def likelihood(passage: str) -> float:
        prompt = _prompts()["judge"].format(passage=passage, name=briefing.name)
        return (await model.likelihoods([Message("user", prompt)], [f"hey, {briefing.question}"]))[0]

    if not briefing.memories:
        return []
    idle = await likelihood(_prompts()["idle"].format(name=briefing.name))
    subject = " ".join(_WHOSE.findall(briefing.question))
    scored = []
    for passage in briefing.memories:
        text = transcript(passage, briefing.name)
        support = PER_COSINE * passage.closeness + PER_LOG_ODDS * (await likelihood(text) - idle)
        scored.append((support - OFF_SUBJECT * bool(new_words(subject, [text])), passage))
    scored.sort(key=lambda pair: -pair[0])
    trace.steps.append(Step("support", f"{', '.join(f'{s:.1f}' for s, _ in scored)}; an answer needs {LEAST_SUPPORT}"))
    return [passage for support, passage in scored[:READINGS] if support >= max(LEAST_SUPPORT, scored[0][0] - 1.5)]


async def answer(briefing: Briefing, passage: Passage, model: Model, trace: Trace) -> str:
    """What `passage` says to the question, or nothing."""
    name, question, prompts = briefing.name, briefing.question, _prompts()
    # Shown a date that it was not asked for, the model takes its numbers for the answer.
    text = (dated if _WHEN.search(question) else transcript)(passage, name)
    messages = [Message("system", prompts["system"].format(name=name))]
    for example in prompts["examples"]:
        asked = prompts["ask"].format(
            passage=example["passage"].format(name=name), question=example["question"], name=name
        )
        messages += [Message("user", asked), Message("assistant", example["answer"])]
    messages.append(Message("user", prompts["ask"].format(passage=text, question=question, name=name)))
    stated = evidence(briefing, passage)
    telling = new_words(stated, [question, name])
    favour = [*telling, *map(str.title, telling)]
    completion = await model.complete(Request(messages, 40, temperature=0, stop=["\n"], favour=favour))
    trace.tokens += completion.tokens
    checked = trim(completion, [name, briefing.turn.sender], [question], [])
    faults = list(checked.faults)
    is_open = _OPEN_QUESTION.search(question)
    # "Yes, I have a dog" takes its words from the question, so there they are no proof.
    backing = [stated, text.partition("]")[0] if _WHEN.search(question) and passage.best.time else ""]
    if invented := new_words(checked.text, [*backing, question] if is_open else backing):
        faults.append(f"no memory has {', '.join(invented)}")
    elif is_open and not new_words(checked.text, [question]):
        faults.append("only repeats the question")
    trace.steps.append(Step("draft", f"{completion.text}" + (f" ({'; '.join(faults)})" if faults else "")))
    return checked.text if len(faults) == len(checked.faults) else ""
