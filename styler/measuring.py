"""Counts the habits of one chat, and combines the counts of several."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from styler import pace, register
from styler.habits import HABITS
from styler.habits.endings import has_question
from styler.pace import Sent
from styler.parsing import read
from styler.profile import Counts, Profile
from styler.text import Message, Seen, yes

LONGEST_MESSAGE = 1500
"""More characters than this were pasted, not typed."""
HALF_WEIGHT_MESSAGES = 150
HALF_WEIGHT_SECONDS = 365 * 86_400
STRAY_MESSAGES = 20
CONTACT_PULL = 12.0
"""A contact's habit counts as having this many more observations, spread as the owner's are overall."""

_OBSERVERS = (*(habit.measure for habit in HABITS), register.measure)

Tally = dict[str, dict[str, float]]


def measure(chat: Iterable[Sent | str], *, recent_first: bool = True) -> Profile:
    """The profile of one chat's messages, given oldest first. A plain string is a message of the owner's."""
    sent = [Sent(entry) if isinstance(entry, str) else entry for entry in chat]
    own = [index for index, entry in enumerate(sent) if entry.mine and len(entry.text) <= LONGEST_MESSAGE]
    sample = [read(sent[index].text, english=False) for index in own[:: len(own) // 100 + 1]]
    english = 2 * sum(message.size for message in sample if message.english) > sum(m.size for m in sample)
    newest = lately((time, 1) for index in own if (time := sent[index].time))
    seen: defaultdict[Seen, float] = defaultdict(float)
    weights: dict[int, float] = {}
    sizes: dict[int, int] = {}
    asking: set[int] = set()
    has_turns = pace.has_turns(sent)
    for index in reversed(own):
        message = read(sent[index].text, english=english)
        if _is_typed(message):
            message.follows = pace.follows(sent, index) if has_turns else None
            age = newest - (sent[index].time or newest)
            weight = fade(age) / (1 + len(sizes) / HALF_WEIGHT_MESSAGES) if recent_first else 1
            weights[index], sizes[index] = weight, message.size
            if has_question(message):
                asking.add(index)
            seen["english", yes(message.english)] += weight * bool(message.size)
            for observe in _OBSERVERS:
                for observation in observe(message):
                    seen[observation] += weight
    for index, observation in pace.measure(sent, sizes, asking):
        seen[observation] += weights[index]
    counts: Tally = {}
    for (context, outcome), weight in seen.items():
        while context and weight:
            _add(counts, context, outcome, weight)
            context = context.rpartition("/")[0]
    return Profile(counts, len(sizes))


def lately(written: Iterable[tuple[float, int]]) -> float:
    """The time by which ages are counted, given times with how many messages each has.

    It is not the very newest, or a few messages with a wrong date would make all the others ancient.
    """
    newest_first = sorted(written, reverse=True)
    left = min(STRAY_MESSAGES, sum(count for _, count in newest_first) // 4)
    for time, count in newest_first:
        if (left := left - count) < 0:
            return time
    return 0


def fade(seconds: float) -> float:
    """The weight of what was written so long before `lately`."""
    return 1 / (1 + max(0, seconds) / HALF_WEIGHT_SECONDS) ** 2


def combine(parts: Sequence[tuple[Counts, float]]) -> Tally:
    """The sum of several chats' counts, each with a weight."""
    total: Tally = {}
    for counts, scale in parts:
        for habit, outcomes in counts.items():
            for outcome, weight in outcomes.items():
                _add(total, habit, outcome, weight * scale)
    return total


def pull(own: Counts, overall: Counts) -> Tally:
    """A contact's counts, drawn toward the overall ones as far as they are few."""
    total = combine([(own, 1)])
    for habit, outcomes in overall.items():
        scale = min(1.0, CONTACT_PULL / (sum(outcomes.values()) or 1))
        for outcome, weight in outcomes.items():
            _add(total, habit, outcome, weight * scale)
    return total


def _is_typed(message: Message) -> bool:
    """A bare link, a block of code or a quotation says nothing about how the owner writes."""
    return any(clause.faces or any(word.key for word in clause.words) for clause in message.clauses)


def _add(counts: Tally, habit: str, outcome: str, weight: float) -> None:
    outcomes = counts.setdefault(habit, {})
    outcomes[outcome] = outcomes.get(outcome, 0) + weight
