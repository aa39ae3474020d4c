"""Tells from a message's meaning which tool it calls for, if any, without asking a language model."""

import re
from dataclasses import dataclass

from memory import Memory
from persona.media.pages import LINK, sentences
from persona.resources import lines
from persona.tools.arithmetic import expression_in, with_digits
from persona.tools.intents import IntentClassifier
from persona.tools.sentence_form import ORDER, is_personal, is_request, without_courtesies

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
