"""Finds, without a language model, the clauses in which people say something about themselves."""

import re
from collections.abc import Iterator

import regex

from persona.reasoning.lexicon import content, pattern, word_list, written_out
from persona.reasoning.passages import sentences

MAX_WORDS = 22
MAX_MESSAGE_CHARACTERS = 2000
"""A longer message is mostly something pasted, whose "I" is someone else."""
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]+")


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
