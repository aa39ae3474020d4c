"""How the embedded model answers a question: from one passage, in that passage's words, or not at all.

Told to say "I don't know" when its notes are silent, a small model says it at random. So code decides
whether a passage bears on the question, and whether the answer really came from it.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol, runtime_checkable

from memory import Item
from persona.check.faults import trim
from persona.check.grounding import new_words
from persona.check.phrases import sentences
from persona.drafting.evidence import contradicts, evidence, of_the_kind_asked, own_words
from persona.models.protocols import Message, Model, Request, Scorer
from persona.prompt import Briefing, Passage
from persona.prompt.writing import dated, transcript
from persona.resources import read
from persona.turn import Step, Trace

# A passage's support: its closeness in meaning, and the log-odds by which it makes the question likelier.
PER_COSINE = 9
PER_LOG_ODDS = 0.25
OFF_SUBJECT = 1.5
OWN_WORDS = 1.5
"""What a passage gains where the owner has used the question's own words."""
PER_DOUBT = 0.6
"""What an answer loses of its passage's support, for each nat of surprise per word that it adds."""
LEAST_TO_READ = 3.4
LEAST_TO_ANSWER = 3.0
READINGS = 3
QUOTE_DOUBT = 2.0
"""Where the model doubts its answer more than this, the owner's own words are sent instead."""

_WHEN = re.compile(r"\b(when|what (date|year|month)|how long ago)\b", re.IGNORECASE)
_ITS_DAY = re.compile(r"\b(today|tonight|tomorrow|yesterday|rn|right now)\b", re.IGNORECASE)
_WHOSE = re.compile(r"\b(?:your|ur|how many) (?:(?:fav\w*|new|old|first|last|best) )*([a-z]+)", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"\b(what|who|where|when|which|why|how|tell me|remind me)", re.IGNORECASE)


@runtime_checkable
class Reader(Model, Scorer, Protocol): ...


@cache
def _prompts() -> dict[str, Any]:
    return tomllib.loads(read("prompts/reply_reading.toml"))


def _around(own: Sequence[Item], passage: Passage) -> Passage:
    """The owner's words with the two messages before them. The rest would only distract."""
    first = passage.items.index(own[0])
    return replace(passage, items=passage.items[max(0, first - 2) : first + len(own)])


def _off_subject(question: str, passage: str) -> bool:
    """It lacks the "dad" of "what's your dad called?", a word of a yes-or-no question, or all that "he" stands for."""
    asked, _, referred = question.partition(" (")
    subject = " ".join(_WHOSE.findall(asked)) if _OPEN_QUESTION.search(asked) else asked
    return bool(new_words(subject, [passage])) or new_words(referred, [passage]) == new_words(referred, []) != []


@dataclass(frozen=True)
class Reading:
    briefing: Briefing
    model: Reader
    trace: Trace

    async def best_answer(self) -> str:
        """The best supported answer in the briefing's memories, or nothing."""
        best, needed = "", LEAST_TO_ANSWER
        for support, passage in (await self._supported())[:READINGS]:
            if support < max(needed, LEAST_TO_READ):
                break
            own = own_words(self.briefing, passage)
            text, doubt = await self._answer(_around(own, passage) if own else passage)
            if own and (not text or doubt > QUOTE_DOUBT) and (quote := self._quote(own)):
                text, doubt = quote, QUOTE_DOUBT
            if text:
                self.trace.steps.append(
                    Step("support", f"{support - PER_DOUBT * doubt:.1f}, and {needed:.1f} is needed")
                )
            if text and support - PER_DOUBT * doubt > needed:
                best, needed = text, support - PER_DOUBT * doubt
                self.trace.memories[:0] = passage.items
            else:
                self.trace.memories += passage.items
        self.trace.memories[:] = dict.fromkeys(self.trace.memories)
        return best

    async def _answer(self, passage: Passage) -> tuple[str, float]:
        """What `passage` says to the question, if anything, and how much the model doubts it."""
        name, question = self.briefing.name, self.briefing.question
        is_open, when = bool(_OPEN_QUESTION.search(question)), _WHEN.search(question)
        stated = evidence(self.briefing, passage, questions=is_open)
        # Shown a date that it was not asked for, the model takes its numbers for the answer.
        messages = self._asking((dated if when else transcript)(passage, name))
        date = f"{time.day} {time:%d %B %Y}" if when and (time := passage.best.time) else ""
        if (fitting := of_the_kind_asked(question, f"{stated} {date}")) == []:
            return "", 0
        telling = fitting or new_words(stated, [question, name])
        request = Request(messages, 32, 0, stop=["\n"], favour=[*telling, *map(str.title, telling)])
        completion = await self.model.complete(request)
        self.trace.tokens += completion.tokens
        checked = trim(completion, [name, self.briefing.turn.sender], [question], [])
        text = "".join(sentences(checked.text)[:1])  # A second sentence is whatever else the passage held.

        added = new_words(text, [question])
        # "Yes, I have a dog" takes its words from the question, so there they are no proof.
        if invented := new_words(text, [stated, date, question * is_open]):
            fault = f"no memory has {', '.join(invented)}"
        elif not is_open and contradicts(text, question, stated):
            fault = "the memory says the opposite"
        elif of_the_kind_asked(question, text) == []:
            fault = "not the kind of answer asked for"
        elif not text or (not added and (is_open or new_words(question, [stated]))):
            fault = "; ".join(checked.faults) or "only repeats the question"
        else:
            self.trace.steps.append(Step("draft", text))
            return text, -(await self.model.likelihoods(messages, [text]))[0] / max(len(added), 2 - is_open)
        self.trace.steps.append(Step("draft", f"{completion.text} ({fault})"))
        return "", 0

    def _quote(self, own: Sequence[Item]) -> str:
        text = "\n".join(item.text for item in own)
        if len(text) > 200 or _ITS_DAY.search(text) or of_the_kind_asked(self.briefing.question, text) == []:
            return ""
        self.trace.steps.append(Step("draft", f"{text} (the owner's own words)"))
        return text

    async def _supported(self) -> list[tuple[float, Passage]]:
        name, question = self.briefing.name, self.briefing.question

        async def likelihood(passage: str) -> float:
            prompt = _prompts()["judge"].format(passage=passage, name=name)
            return (await self.model.likelihoods([Message("user", prompt)], [f"hey, {question}"]))[0]

        scored = []
        idle = await likelihood(_prompts()["idle"].format(name=name)) if self.briefing.memories else 0
        for passage in self.briefing.memories:
            text = transcript(passage, name)
            support = PER_COSINE * passage.closeness + PER_LOG_ODDS * (await likelihood(text) - idle)
            support += OWN_WORDS * bool(own_words(self.briefing, passage)) - OFF_SUBJECT * _off_subject(question, text)
            scored.append((support, passage))
        return sorted(scored, key=lambda pair: -pair[0])

    def _asking(self, passage: str) -> list[Message]:
        name, prompts = self.briefing.name, _prompts()

        def ask(passage: str, question: str) -> Message:
            return Message("user", prompts["ask"].format(passage=passage, question=question, name=name))

        messages = [Message("system", prompts["system"].format(name=name))]
        for example in prompts["examples"]:
            messages += [
                ask(example["passage"].format(name=name), example["question"]),
                Message("assistant", example["answer"]),
            ]
        return [*messages, ask(passage, self.briefing.question)]
