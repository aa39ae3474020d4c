"""Which of several words for one thing the owner picks: awesome or great, children or kids."""

from collections.abc import Iterator
from functools import cache
from random import Random

from styler.lexicon import listed, rows
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen

ENOUGH = 3
"""With fewer sightings than this, the draft's word stays."""
# After "it's amazing" these make it mean "surprising".
_WONDERING = ("how", "what", "that", "to", "at", "when")


def measure(message: Message) -> Iterator[Seen]:
    for word in message.words if message.english else ():
        if word.key in _words():
            yield _words()[word.key][0], word.key


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    used = {word.key for bubble in draft.bubbles for word in bubble.words}
    for clause in (clause for bubble in draft.bubbles if bubble.english for clause in bubble.clauses):
        for index, word in enumerate(clause.words):
            habit, free = _words().get(word.key, ("", False))
            if free and sum(profile.counts.get(habit, {}).values()) >= ENOUGH and _can_swap(clause, index):
                fresh = profile.odds(habit).keys() - (used - {word.key})
                if (choice := profile.draw(habit, rng, fresh.__contains__) or word.key) != word.key:
                    used.add(choice)
                    word.respell(choice)
                    if clause.key(index - 1) in ("a", "an"):
                        clause.words[index - 1].respell("an" if choice[0] in "aeiou" else "a")


@cache
def groups() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for word, (habit, _) in _words().items():
        found.setdefault(habit, []).append(word)
    return found


def _can_swap(clause: Clause, index: int) -> bool:
    """Not in a name, such as Amazing Grace."""
    named = any(word.name for word in clause.words[index : index + 2])
    return not named and clause.key(index + 1) not in _WONDERING and clause.key(index - 1) not in listed("negations")


@cache
def _words() -> dict[str, tuple[str, bool]]:
    """Each word's habit, and whether it has no other meaning, so that it may be replaced."""
    return {
        word.rstrip("?"): ("wording." + row.split()[0].rstrip("?"), not word.endswith("?"))
        for row in rows("wordings")
        for word in row.split()
    }
