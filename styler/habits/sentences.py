"""How many sentences share a message: "oh nice see you there" or "Oh. Nice. See you there"."""

from collections.abc import Iterator
from operator import itemgetter
from random import Random

from styler.boundaries import can_run_on, can_splice, ease, is_reaction, part_opener
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, is_dots

MOST = 6


def measure(message: Message) -> Iterator[Seen]:
    if message.size:
        stops = sum(clause.ends_sentence and bool(clause.mark) for clause in message.clauses[:-1])
        yield f"sentences/{message.band}", str(min(MOST, 1 + stops))


def runs_on(profile: Profile) -> bool:
    """Someone who closes most messages with a full stop does not leave one out between two sentences."""
    return profile.rate("ending.statement", ".") < 0.4


def least_mark(clauses: list[Clause], index: int, profile: Profile) -> str:
    """The least that the owner could put between this sentence and the next: nothing, a comma or a stop."""
    if can_run_on(clauses, index, carelessly=runs_on(profile)):
        return ""
    return "," if runs_on(profile) and profile.rate("commas") > 0.05 and can_splice(clauses, index) else "."


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("sentences"):
        return
    # What one bubble has no place for goes to another, so the reply as a whole reaches the owner's rate.
    owed = rng.random() + sum(profile.mean(f"sentences/{bubble.band}") - 1 for bubble in draft.bubbles)
    stops, pauses = [], []
    for bubble in draft.bubbles:
        opened = part_opener(bubble.clauses)
        for index, clause in enumerate(bubble.clauses[:-1]):
            if clause.ends_sentence:
                least = least_mark(bubble.clauses, index, profile)
                stops.append(((least, not is_reaction(bubble.clauses, index), rng.random()), clause))
            elif clause.words and clause.words[-1].key:
                pauses.append((_fit(bubble, index, opened=opened), bubble, index))
    owed -= len(stops)
    commas = rng.random() + sum(profile.rate(f"commas/{bubble.band}") for bubble in draft.bubbles)
    for (least, *_), clause in sorted(stops, key=itemgetter(0)):
        if owed < 0 and least != "." and (least != "," or commas >= 1):
            clause.mark, clause.spliced, owed = ",", least == ",", owed + 1
            commas -= clause.spliced
    for fit, bubble, index in sorted(pauses, key=itemgetter(0), reverse=True):
        if owed >= 1:
            owed -= _stop(bubble, index, fit, profile, rng)


def _stop(bubble: Message, index: int, fit: float, profile: Profile, rng: Random) -> bool:
    """End a sentence after this clause if that reads well. Dots can stand wherever a comma can."""
    clause, following = bubble.clauses[index : index + 2]
    if fit >= (0.3 if runs_on(profile) else 0.8):
        clause.mark = "."
    elif clause.mark == "," and following.key(0) not in ("", "#") and is_dots(profile.draw("ending.inner", rng) or ""):
        clause.mark, clause.spliced = "...", True
    else:
        return False
    clause.mark_gap, following.words[0].gap = "", following.words[0].gap or (" " if bubble.english else "")
    return True


def _fit(bubble: Message, index: int, *, opened: bool) -> float:
    """How natural a stop would be after this clause."""
    clause, following = bubble.clauses[index : index + 2]
    reacts = opened and not index and clause.key(0) not in ("plus", "also")
    return max(ease(bubble.clauses, index + 1), 0.5 * (reacts and following.size > 1 and not following.words[0].name))
