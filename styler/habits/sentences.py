"""How many sentences share a message: "oh nice see you there" or "Oh. Nice. See you there"."""

from collections.abc import Iterator
from random import Random

from styler.joints import can_run_on, ease, is_reaction, part_opener
from styler.profile import Profile
from styler.text import Draft, Message, Seen

MOST = 6


def measure(message: Message) -> Iterator[Seen]:
    if message.size:
        stops = sum(clause.ends_sentence and bool(clause.mark) for clause in message.clauses[:-1])
        yield f"sentences/{message.band}", str(min(MOST, 1 + stops))


def runs_on(profile: Profile) -> bool:
    """Someone who closes most messages with a full stop does not leave one out between two sentences."""
    return profile.rate("ending.statement", ".") < 0.4


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("sentences"):
        return
    # What a bubble has no place for is owed by the next, so the reply as a whole reaches the owner's rate.
    owed = rng.random()
    for bubble in sorted(draft.bubbles, key=lambda bubble: len(bubble.clauses)):
        clauses = bubble.clauses
        opened = part_opener(clauses)
        stops = [index for index, clause in enumerate(clauses[:-1]) if clause.ends_sentence]
        owed += profile.mean(f"sentences/{bubble.band}") - 1 - len(stops)
        for index in sorted(stops, key=lambda index: not is_reaction(clauses, index)):
            if owed < 0 and can_run_on(clauses, index, carelessly=runs_on(profile)):
                clauses[index].mark, owed = ",", owed + 1
        places = {index: ease(clauses, index + 1) for index in range(len(clauses) - 1) if index not in stops}
        if (
            opened
            and clauses[0].key(0) not in ("plus", "also")
            and clauses[1].size > 1
            and not clauses[1].words[0].name
        ):
            places[0] = max(places[0], 0.5)
        for index in sorted(places, key=places.__getitem__, reverse=True):
            if owed >= 1 and places[index] >= (0.3 if runs_on(profile) else 0.8) and clauses[index].words[-1].key:
                clauses[index].mark, clauses[index].mark_gap, owed = ".", "", owed - 1
                clauses[index + 1].words[0].gap = clauses[index + 1].words[0].gap or " " * bubble.english
