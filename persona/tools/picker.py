"""Tells from a message's meaning which tool it calls for, if any, without asking a language model."""

import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memory import Memory
from persona.media.pages import LINK, sentences
from persona.resources import lines
from persona.tools.arithmetic import expression_in, with_digits
from persona.tools.sentence_form import ORDER, is_personal, is_request, without_courtesies

COMMON_WORD = 4
MEANING_SHARPNESS = 2.0
WORDING_WEIGHT = 4.0
SMOOTHING = 0.1


class IntentClassifier:
    """Kernel ridge regression. Examples under any other label than `kinds` count against them all. It blocks."""

    def __init__(self, memory: Memory, kinds: Sequence[str], examples: Mapping[str, Sequence[str]]) -> None:
        self._memory = memory
        self._kinds = kinds
        self._labelled = [(text, label) for label, texts in examples.items() for text in texts]
        self._fitted: dict[str, _Fitted] = {}
        self._fitting = threading.Lock()

    def fitted(self) -> "_Fitted":
        """Turns that arrive together share one fit."""
        with self._fitting:
            if (name := self._memory.embedder_name) not in self._fitted:
                self._fitted = {name: _Fitted(self._memory, self._kinds, self._labelled)}
            return self._fitted[name]

    def scores(self, texts: Sequence[str]) -> list[list[float]]:
        """For each text, a score near 1 or 0 for each kind. What is far from every example scores 0."""
        return self.fitted().scores(texts)


class _Fitted:
    def __init__(self, memory: Memory, kinds: Sequence[str], labelled: Sequence[tuple[str, str]]) -> None:
        import numpy

        self._memory = memory
        texts = [text for text, _ in labelled]
        counts = Counter(word for text in texts for word in _words(text))
        self._common = [word for word, count in counts.items() if count >= COMMON_WORD]
        # The common words are English, so they would count against every question in another language.
        self._wording_weight = 0 if "multilingual" in memory.embedder_name else WORDING_WEIGHT
        self._known = self._features(texts)
        targets = numpy.array([[label == kind for kind in kinds] for _, label in labelled], float)
        self._weights = numpy.linalg.solve(self._likeness(self._known) + SMOOTHING * numpy.eye(len(texts)), targets)

    def scores(self, texts: Sequence[str]) -> list[list[float]]:
        return list((self._likeness(self._features(texts)) @ self._weights).tolist())

    def _features(self, texts: Sequence[str]) -> tuple[Any, Any]:
        """An embedding tells the topic. The common words tell "who is Pelé?" from "who is your dentist?"."""
        import numpy

        wording = numpy.array([[word in words for word in self._common] for words in map(_words, texts)], float)
        wording /= numpy.linalg.norm(wording, axis=1, keepdims=True).clip(min=1)
        return self._memory.embed([text.lower().rstrip("?!. ") for text in texts]), wording

    def _likeness(self, features: tuple[Any, Any]) -> Any:
        import numpy

        meaning, wording = (new @ known.T for new, known in zip(features, self._known, strict=True))
        return numpy.exp(MEANING_SHARPNESS * (meaning - 1)) * (1 + self._wording_weight * wording)


def _words(text: str) -> set[str]:
    words = re.findall(r"\w+|[-+*/%]", re.sub(r"\d[\d.,]*", " 0 ", re.sub("['’]", "", with_digits(text))))
    return {*words, *(f"^{word}" for word in words[:1])}


TOOLS = ("calculate", "wikipedia", "search")
SENTENCES_READ = 6
LONGEST_QUESTION = 320
SURE = 0.47
# "10/10", "5-6" and "+1" are not sums, but nobody writes * or ^ between numbers for anything else.
PLAIN_SUM = re.compile(r"(?=.*(?:[\d)] ?(?:[*^×÷+]|\*\*) ?[-\d(]|\w\(|= ?\??$))(?:[-\d.,+*/^%×÷()=? ]|[a-z]+\d*\()+")


@dataclass(frozen=True)
class Pick:
    tool: str
    sentence: str
    """The part of the message that calls for it."""
    score: float


class Picker:
    def __init__(self, memory: Memory) -> None:
        self.sorter = IntentClassifier(
            memory, TOOLS, {label: lines(f"tools/{label}.txt") for label in (*TOOLS, "none")}
        )

    def pick(self, text: str, *, web: bool) -> Pick | None:
        """It blocks. Only a question or a request is embedded and, without web tools, only one with a number."""
        asked = [part for part in sentences(LINK.sub(" ", text[-4000:])) if len(part) <= LONGEST_QUESTION]
        asked = asked[-SENTENCES_READ:]
        for sentence in asked:
            if PLAIN_SUM.fullmatch(sentence) and expression_in(sentence):
                return Pick("calculate", sentence, 1.0)
        asked = [part for part in asked if is_request(part) and (_has_number(part) or (web and not is_personal(part)))]
        if not asked:
            return None
        picks = []
        for sentence, (calculate, wikipedia, search) in zip(asked, self.sorter.scores(asked), strict=True):
            if _has_number(sentence):
                picks.append(Pick("calculate", sentence, calculate))
            if web and not is_personal(sentence):
                # A question that lies between the two web tools still calls for one of them.
                score = max(wikipedia + search, SURE if ORDER.match(without_courtesies(sentence)) else 0)
                picks.append(Pick("wikipedia" if wikipedia > search else "search", sentence, score))
        return max((pick for pick in picks if pick.score >= SURE), key=lambda pick: pick.score, default=None)


def _has_number(text: str) -> bool:
    return bool(re.search(r"\d", with_digits(text)))
