"""Which words of a passage may answer a question: a small model mixes up who said what about whom."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from itertools import groupby

from memory import Item
from memory.ranking import asking
from persona.check.grounding import new_words
from persona.check.phrases import plain, sentences
from persona.prompt import Briefing, Passage
from persona.resources import read

_FIRST_PERSON = re.compile(r"\b(i|im|ive|id|ill|my|me|mine)\b")
_SECOND_PERSON = re.compile(r"\b(you|your|youre|youve|u|ur)\b")
# Everyday words, but a question that has one asks for something quite else than it would without.
_MARKERS = [
    re.compile(words, re.I)
    for words in (r"\b(fav|best)", r"\b(call|name)", r"\b(before|used to)", r"\bwhy|bc|because|cause")
]
_DENIAL = re.compile(r"\b(no|not|nope|nah|never|hate|dont|doesnt|didnt|cant|isnt|havent|wont|allergic|terrified)\b")


def evidence(briefing: Briefing, passage: Passage, *, questions: bool) -> str:
    """Its sentences, without those about someone other than whom the question asks after.

    "Do you have a dog?" is no evidence of a dog, but "from Glasgow?" is of a place: hence `questions`.
    """
    question = plain(briefing.question)

    def asked_after(item: Item) -> bool:
        if item.kind != "message" or plain(item.sender).partition(" ")[0] in re.findall(r"\w+", question):
            return True
        return item.sender == briefing.turn.sender and bool(_FIRST_PERSON.search(question))

    def counts(sentence: str, item: Item) -> bool:
        own, other = (bool(person.search(plain(sentence))) for person in (_FIRST_PERSON, _SECOND_PERSON))
        if asking(sentence) > 0.5 and not questions:
            return False
        if item.author == "owner":
            return own or not other or not _SECOND_PERSON.search(question)
        return other or not own or asked_after(item)

    return "\n".join(part for item in passage.items for part in sentences(item.text) if counts(part, item))


def own_words(briefing: Briefing, passage: Passage) -> list[Item]:
    """One or two of the owner's messages that have every telling word of the question, and something more."""
    question = briefing.question.partition(" (")[0]
    if not new_words(question, []):
        return []
    runs = [list(run) for author, run in groupby(passage.items, lambda item: item.author) if author == "owner"]
    for items in (run[max(0, end - 2) : end] for run in runs for end in range(1, len(run) + 1)):
        text = evidence(briefing, replace(passage, items=items), questions=False)
        has_markers = all(marker.search(text) for marker in _MARKERS if marker.search(question))
        if has_markers and not new_words(question, [text]) and new_words(text, [question]):
            return items
    return []


def contradicts(answer: str, question: str, stated: str) -> bool:
    """A "no" where what was `stated` on the question's subject has no denial, or a "yes" where it has one."""
    subject = new_words(question, [])
    on_subject = [line for line in stated.split("\n") if new_words(question, [line]) != subject]
    denied = any(_DENIAL.search(plain(line)) for line in on_subject)
    return bool(_DENIAL.search(plain(answer))) != denied


def of_the_kind_asked(question: str, text: str) -> list[str] | None:
    """The numbers in `text` for "how many?", its colours for "what colour?". None where any word could answer."""
    for kind in _kinds():
        if re.search(rf"\b({kind['asks']})\b", plain(question)):
            return [word for word in re.findall(r"\d+|\w+", plain(text)) if re.fullmatch(kind["word"], word)]
    return None


@cache
def _kinds() -> list[dict[str, str]]:
    return list(tomllib.loads(read("words/answer-kinds.toml")).values())
