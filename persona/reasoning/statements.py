"""Finds, without a language model, the clauses in which people say something about themselves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from memory import Item, Memory
from memory.encoders import Floats
from persona.reasoning.likeness import example_vectors
from persona.reasoning.passages import sentences
from persona.reasoning.wording import content, pattern, word_list, written_out
from persona.resources import lines

MAX_WORDS = 22
MAX_MESSAGE_CHARACTERS = 2000
"""A longer message is mostly something pasted, whose "I" is someone else."""
SURELY_LASTING_FROM = 0.25
LASTING_FROM = 0.5
PERHAPS_LASTING_FROM = 0.7
NEWS_FROM = 0.55
RIDGE = 0.5
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]+")


@dataclass(frozen=True)
class Statement:
    message: Item
    text: str
    """One clause that begins with "I" or "my" and can be understood alone."""
    lasting: bool
    """Worth knowing a month later. Otherwise it is news for that day's summary."""
    weight: float


def clauses(text: str) -> Iterator[str]:
    """What a message plainly states in the first person."""
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return
    for sentence in sentences(written_out(text)):
        if pattern("unmeant").search(sentence):
            continue
        for part in pattern("breaks").split(_EMOJI.sub(";", sentence)):
            if pattern("unasserted").search(part):
                break
            for statement in _run_together(_subject_first(" ".join(part.split()))):
                clause = pattern("closers", r"(?:[\s,.!~']|\b(?:%s))+$").sub("", statement)
                if re.match(r"(?:i|my) ", clause, re.I) and _stands_alone(clause):
                    yield clause


def _subject_first(part: str) -> str:
    part = pattern("openers", r"^(?:%s\b[\s,.!]*)+").sub("", part)
    part = pattern("times", r"^(%s),?\s+((?:i|my)\s.*?)\W*$").sub(lambda m: f"{m[2]} {m[1][0].lower()}{m[1][1:]}", part)
    part = re.sub(r"^I (?:also|honestly|actually|personally|literally) ", "I ", part)
    return re.sub(r"(?i)^(?!i |my )(.+) (is|are) (my favou?rite \w+)\W*$", r"\3 \2 \1", part)


def _run_together(part: str) -> list[str]:
    """The statements that follow each other in it without a stop."""
    found: list[list[str]] = [[]]
    for word in part.split():
        if word == "I" and found[-1] and found[-1][-1].lower() not in word_list("joining"):
            found.append([])
        found[-1].append(word)
    # After "When you left" or the like, what follows holds only under that condition.
    dependent = pattern("conditional").match(part) or pattern("relative").search(part)
    return [] if dependent else [" ".join(statement) for statement in found]


def _stands_alone(clause: str) -> bool:
    says_something = bool(set(content(clause)) - {"not"})
    return says_something and len(clause.split()) <= MAX_WORDS and not pattern("unclear").search(clause)


def _lasts(clause: str, lasting: float, news: float) -> bool:
    if pattern("milestones").search(clause):
        return lasting + news >= LASTING_FROM
    if pattern("passing").search(clause):
        return False
    if pattern("surely_lasting").search(clause):
        return lasting >= SURELY_LASTING_FROM
    if pattern("lasting").search(clause):
        return lasting >= LASTING_FROM
    return lasting >= PERHAPS_LASTING_FROM and bool(pattern("perhaps_lasting").search(clause))


class Sifter:
    """Tells what lasts from the day's news and from small talk, by wording and by likeness to examples."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def statements(self, messages: Sequence[Item]) -> list[Statement]:
        following = [*messages[1:], None]
        said = [
            (message, clause)
            for message, after in zip(messages, following, strict=False)
            if not (after and after.sender == message.sender and pattern("retraction").match(written_out(after.text)))
            for clause in clauses(message.text)
        ]
        if not said:
            return []
        found = []
        for (message, clause), (lasting, news) in zip(said, self.scores([clause for _, clause in said]), strict=True):
            if _lasts(clause, lasting, news):
                found.append(Statement(message, clause, True, float(lasting)))
            elif news >= NEWS_FROM:
                found.append(Statement(message, clause, False, float(news)))
        return found

    def scores(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """For each text, how much it is like the lasting examples and like the news: about 0 to 1."""
        return np.asarray(_with_bias(self._memory.embed(texts)) @ self._weights)

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        """A ridge regression, fitted here because the owner's embedder is not known in advance."""
        examples = [(kind, line) for kind in ("lasting", "news", "chatter") for line in lines(f"reasoning/{kind}.txt")]
        features = _with_bias(example_vectors(self._memory, tuple(line for _, line in examples)))
        targets = np.array([[kind == "lasting", kind == "news"] for kind, _ in examples], dtype=float)
        return np.linalg.solve(features.T @ features + RIDGE * np.eye(features.shape[1]), features.T @ targets)


def _with_bias(vectors: Floats) -> NDArray[np.float64]:
    return np.column_stack([vectors, np.ones(len(vectors))])
