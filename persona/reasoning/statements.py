"""Finds, without a language model, the clauses in which people say something about themselves."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from memory import Item
from persona.reasoning.passages import sentences
from persona.reasoning.wording import content, pattern, written_out
from persona.resources import lines

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

MAX_WORDS = 22
MAX_MESSAGE_CHARACTERS = 2000
"""A longer message is mostly something pasted, whose "I" is someone else."""
LASTING_FROM = 0.55
PERHAPS_LASTING_FROM = 0.7
NEWS_FROM = 0.5
RIDGE = 0.5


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
        parts = pattern("breaks").split(
            regex.sub(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]+", ";", sentence)
        )
        for part in parts:
            if "?" in part or re.match(r"\s*(?:do|did|can|should|would|am|have) i\b", part, re.I):
                break
            clause = _subject_first(" ".join(part.split()).strip(" ,.!~"))
            if re.match(r"(?:i|my) ", clause, re.I) and _stands_alone(clause):
                yield clause


def _subject_first(clause: str) -> str:
    clause = pattern("openers", r"^(?:%s\b[\s,.!]*)+").sub("", clause)
    clause = pattern("times", r"^(%s),?\s+((?:i|my)\s.*)").sub(lambda m: f"{m[2]} {m[1][0].lower()}{m[1][1:]}", clause)
    clause = re.sub(r"(?i)^(?!i |my )(.+) (is|are) (my favou?rite \w+)$", r"\3 \2 \1", clause)
    # Texters leave out the full stop between two statements.
    clause = re.sub(
        r"(?<!\bwhen)(?<!\bsince)(?<!\band)(?<!\bwhile)(?<!\buntil)(?<!\bafter)(?<!\bbefore) I .*", " …", clause
    )
    return re.sub(r"(?i)(?:,? (?:too+|as well|also|either|actually|honestly|unfortunately|sadly))+$", "", clause)


def _stands_alone(clause: str) -> bool:
    short_enough = len(clause.split()) <= MAX_WORDS and not clause.endswith("…")
    return short_enough and bool(set(content(clause)) - {"not"}) and not pattern("unclear").search(clause)


def _lasts(clause: str, lasting: float, news: float) -> bool:
    if pattern("milestones").search(clause):
        return lasting + news >= LASTING_FROM
    if pattern("passing").search(clause):
        return False
    if pattern("lasting").search(clause):
        return lasting >= LASTING_FROM
    return lasting >= PERHAPS_LASTING_FROM and bool(pattern("perhaps_lasting").search(clause))


class Sifter:
    """Tells what lasts from the day's news and from small talk, by wording and by likeness to examples."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed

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
        return np.asarray(self._features(texts) @ self._weights)

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        """A ridge regression, fitted here because the owner's embedder is not known in advance."""
        examples = [(kind, line) for kind in ("lasting", "news", "chatter") for line in lines(f"reasoning/{kind}.txt")]
        features = self._features([line for _, line in examples])
        targets = np.array([[kind == "lasting", kind == "news"] for kind, _ in examples], dtype=float)
        return np.linalg.solve(features.T @ features + RIDGE * np.eye(features.shape[1]), features.T @ targets)

    def _features(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return np.column_stack([self._embed(texts), np.ones(len(texts))])
