"""Makes one audience's counts out of every chat's, and keeps each chat's own words in that chat."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from persona.style.tallies import Tally
from styler.feeling import kind_of
from styler.lexicon import listed
from styler.measuring import combine, fade, lately, pull
from styler.profile import Counts

SEVERAL = 3
"""A personal word is the owner's own once it is in frequent use with this many different people or groups."""
FREQUENT = 2.0


def blend(tallies: Mapping[int, Tally], circles: Mapping[int, Hashable], chats: Collection[int] | None) -> Counts:
    """The counts for those who may see `chats`; None is the owner. `circles` says who each chat is with."""

    def total(keys: Collection[int]) -> Counts:
        chosen = [tallies[key] for key in keys if key in tallies]
        latest = lately((tally.newest, tally.messages) for tally in chosen if tally.newest)
        return combine([(tally.counts, fade(latest - tally.newest) if tally.newest else 1) for tally in chosen])

    shared = None if chats is None else _shared(tallies, circles)
    overall = {
        habit: {outcome: weight for outcome, weight in outcomes.items() if _may_travel(habit, outcome, shared)}
        for habit, outcomes in total(tallies).items()
    }
    return pull(total(chats), overall) if chats else overall


def _is_personal(habit: str, outcome: str) -> bool:
    """A pet name, a kiss or a picture of a thing: each can tell what goes on between two people."""
    if habit == "tags":
        return outcome in listed("pet_names")
    return _is_emoji(habit) and kind_of(outcome) in ("adoring", "thing")


def _is_emoji(habit: str) -> bool:
    return habit.startswith("emoji.which")


def _may_travel(habit: str, outcome: str, shared: Collection[str] | None) -> bool:
    # A server's custom emoji show as bare text anywhere else.
    if _is_emoji(habit) and kind_of(outcome) == "custom":
        return False
    return shared is None or outcome in shared or not _is_personal(habit, outcome)


def _shared(tallies: Mapping[int, Tally], circles: Mapping[int, Hashable]) -> set[str]:
    users = defaultdict(set)
    for chat, tally in tallies.items():
        for habit in ("tags", "emoji.which"):
            for outcome, weight in tally.counts.get(habit, {}).items():
                if weight >= FREQUENT:
                    users[outcome].add(circles[chat])
    return {outcome for outcome, found in users.items() if len(found) >= SEVERAL}
