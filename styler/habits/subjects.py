"""Whether a sentence may start without its subject: "sounds good", "going home", "will call you"."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random

from styler.boundaries import is_opener
from styler.lexicon import listed, table
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, yes


@dataclass(frozen=True)
class Opening:
    """The start of a sentence whose subject would be understood."""

    clause: Clause
    start: int
    subject: str
    written: bool
    usual: bool = True


def measure(message: Message) -> Iterator[Seen]:
    for sentence in message.sentences() if message.english else ():
        if (found := _find(sentence)) and found.usual:
            yield f"subjects.dropped/{found.subject}", yes(not found.written)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if draft.grave or not profile.odds("subjects.dropped"):
        return
    for sentence in (sentence for bubble in draft.bubbles if bubble.english for sentence in bubble.sentences()):
        if not (found := _find(sentence)):
            continue
        # Only those who nearly always drop the usual subjects go on to drop the others.
        rate = profile.rate(f"subjects.dropped/{found.subject}") ** (1 if found.usual else 2)
        words, drops = found.clause.words, rng.random() < rate
        word = words[found.start]
        if drops and found.written:
            del words[found.start]
            words[found.start].gap = word.gap
        elif not (drops or found.written) and (subject := _missing(found.clause, found.start)):
            words.insert(found.start, Word(subject.capitalize(), subject, word.gap))
            word.text, word.gap = word.text.lower(), " "


def _find(sentence: list[Clause]) -> Opening | None:
    clause = sentence[1] if len(sentence) > 1 and sentence[0].size == 1 else sentence[0]
    start = int(bool(clause.words) and is_opener(clause.words[0]))
    if sentence[-1].asks or len(clause.words) < start + 2:
        return None
    first, second, third = (clause.key(start + offset) for offset in range(3))
    if {f"{first}_{second}", f"{second}_{third}"} & listed("set_phrases"):
        return None
    for subject, follows in _understood("understood"):
        if first in subject and second in follows and third and not clause.words[start + 1].name:
            return Opening(clause, start, subject[0], written=True)
        if first in follows and not (first in listed("auxiliaries") and second in listed("subjects")):
            return Opening(clause, start, subject[0], written=False)
    for subject, follows in _understood("also_understood"):
        listed_word = second in follows or (second.endswith("ing") and "*ing" in follows and "thing" not in second)
        if first in subject and listed_word and clause.key(start + 3) and not clause.words[start + 1].name:
            return Opening(clause, start, subject[0], written=True, usual=False)
    return None


def _missing(clause: Clause, start: int) -> str | None:
    """The subject that was left out, where it can be no other."""
    head = f"{clause.key(start)}_{clause.key(start + 1)}"
    return next((subject for subject, heads in table("words")["implied"].items() if head in heads.split()), None)


@cache
def _understood(name: str) -> list[tuple[list[str], frozenset[str]]]:
    return [(key.split(), frozenset(words.split())) for key, words in table("words")[name].items()]
