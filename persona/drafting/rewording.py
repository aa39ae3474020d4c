"""Puts a question so that the reader can tell whom it is about. In a transcript, everyone is "I" and "you"."""

import re

from persona.check.grounding import new_words
from persona.prompt import Briefing

SECOND_PERSON = re.compile(r"\b(you|u|your|ur)\b", re.I)
_PRONOUN = re.compile(r"\b(?:(his|its|their|her(?= \w))|he|she|it|they|him|her|them)\b", re.I)
_YOU = r"(?:you|u|ya)\b(?!['’])"
_IN_THIRD_PERSON = [
    (r"^(?:\W*(?:so|and|btw|anyway|hey|wait|remind me)\b)+\W*", ""),
    (rf"\bdo {_YOU}", "does {owner}"),
    (rf"\b(?:are|r) {_YOU}", "is {owner}"),
    (rf"\bwere {_YOU}", "was {owner}"),
    (rf"\bhave {_YOU}", "has {owner}"),
    (r"\byou['’]?re\b", "{owner} is"),
    (r"\byou['’]?ve\b", "{owner} has"),
    (r"\b(?:yours?|ur)\b", "{owner}'s"),
    (rf"\b{_YOU}", "{owner}"),
    (r"\bdo i\b", "does {asker}"),
    (r"\bam i\b", "is {asker}"),
    (r"\b(?:my|mine)\b", "{asker}'s"),
    (r"\bi\b(?!['’])", "{asker}"),
]


def reworded(briefing: Briefing) -> str:
    return in_third_person(_without_pronoun(briefing), briefing.name, briefing.turn.sender)


def in_third_person(question: str, owner: str, asker: str) -> str:
    for pattern, words in _IN_THIRD_PERSON:
        question = re.sub(pattern, words, question, flags=re.I)
    question = question.replace("{owner}", owner).replace("{asker}", asker)
    return question[:1].upper() + question[1:]


def _without_pronoun(briefing: Briefing) -> str:
    """After "do you have a cat?", "he" is "your cat". Recall has put the words that it stands for in brackets."""
    question, _, borrowed = briefing.question.partition(" (")
    meant = " ".join(new_words(borrowed, []))
    if not (meant and _PRONOUN.search(question)):
        return briefing.question
    said = [item.text for exchange in briefing.turn.window for item in exchange.turn]
    source = next((text for text in reversed(said) if not new_words(meant, [text])), "")
    whose = "your " if SECOND_PERSON.search(source) else "my " if re.search(r"(?i)\b(i|my)\b", source) else ""
    meant = borrowed.rstrip(")") if borrowed.istitle() else whose + meant
    return _PRONOUN.sub(lambda pronoun: meant + "'s" * bool(pronoun[1]), question, count=1)
