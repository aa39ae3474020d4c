"""Whether a sentence may start without its subject: "sounds good", "going home", "will call you"."""

from collections.abc import Iterator
from functools import cache
from random import Random

from styler.joints import is_opener
from styler.lexicon import table
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, yes


def measure(message: Message) -> Iterator[Seen]:
    for sentence in message.sentences() if message.english else ():
        if found := _find(sentence):
            yield f"subjects.dropped/{found[2]}", yes(found[1] is None)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    for bubble in (bubble for bubble in draft.bubbles if bubble.english and not draft.grave):
        for sentence in bubble.sentences():
            found = _find(sentence)
            if found and found[1] is not None and profile.does(f"subjects.dropped/{found[2]}", rng):
                words, index = found[0].words, found[1]
                gap = words.pop(index).gap
                words[index].gap = gap


def _find(sentence: list[Clause]) -> tuple[Clause, int | None, str] | None:
    """The clause whose subject is understood, where that subject stands if it is written, and which it is."""
    clause = sentence[1] if len(sentence) > 1 and sentence[0].size == 1 else sentence[0]
    start = int(bool(clause.words) and is_opener(clause.words[0]))
    if sentence[-1].asks or len(clause.words) < start + 2:
        return None
    first, second = clause.key(start), clause.key(start + 1)
    for subject, follows in _understood():
        if (
            first in subject
            and second in follows
            and len(clause.words) > start + 2
            and not clause.words[start + 1].name
        ):
            return clause, start, subject[0]
        if first in follows and second not in ("i", "you", "u", "we", "it", "he", "she", "they"):
            return clause, None, subject[0]
    return None


@cache
def _understood() -> list[tuple[list[str], frozenset[str]]]:
    return [(key.split(), frozenset(words.split())) for key, words in table("words")["understood"].items()]
