"""How long a message runs, and so where a reply breaks into several."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from math import ceil, sqrt
from random import Random

from styler.boundaries import divide, ease
from styler.feeling import feeling_of
from styler.habits.sentences import MOST, least_mark, runs_on
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, band

MOST_BUBBLES = 12
MOST_PLACES = 40
LINE_BREAK = 1e4
"""How much more readily a bubble starts at one of the draft's own line breaks."""
LONG_SENTENCE = 60
"""In letters. The shorter the owner's sentences are than this, the more readily a draft is cut."""


def measure(message: Message) -> Iterator[Seen]:
    if size := message.size:
        letters = message.letters
        yield "words", str(size if size < 30 else round(size, -1))
        yield "letters", str(letters if letters < 20 else int(float(f"{letters / 2:.2g}") * 2) // 4 * 4)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("letters"):
        return
    [whole] = draft.bubbles
    clauses = [part for clause in whole.clauses for part in (divide(clause) if whole.english else [clause])]
    draft.bubbles = []
    for start, end in pairwise(_cuts(clauses, profile, rng)):
        bubble = Message(clauses[start:end], whole.english, follows=start > 0 or bool(whole.follows), wide=whole.wide)
        bubble.midway = start > 0 and not clauses[start - 1].ends_sentence
        bubble.feeling = feeling_of(bubble)
        draft.bubbles.append(bubble)


def _cuts(clauses: list[Clause], profile: Profile, rng: Random) -> list[int]:
    """Draw one way to cut the draft, each as likely as it is that the owner would have sent such bubbles."""
    places = _places(clauses, profile, rng)
    letters = [0, *accumulate(clause.letters for clause in clauses)]
    most = _most_bubbles(letters[-1], profile)
    likelihood = _likelihood(clauses, places, letters, most, profile)
    # Going forward, add up the ways to reach each place. Then draw one of them, from the end backward.
    ends, reached = [0, *sorted(places), len(clauses)], [1.0]
    ways: list[list[float]] = [[]]
    for end in ends[1:]:
        ways.append([before * likelihood(start, end) for start, before in zip(ends, reached, strict=False)])
        reached.append(sum(ways[-1]) * places.get(end, 1))
    chosen = [len(ends) - 1]
    while chosen[0]:
        chosen[:0] = rng.choices(range(chosen[0]), ways[chosen[0]])
    cuts = [ends[index] for index in chosen]
    while len(cuts) > most + 1:
        merged = {
            cut: places[cut] * (letters[end] - letters[start])
            for start, cut, end in zip(cuts, cuts[1:], cuts[2:], strict=False)
        }
        cuts.remove(min(merged, key=merged.__getitem__))
    return cuts


def _places(clauses: list[Clause], profile: Profile, rng: Random) -> dict[int, float]:
    """The clauses that a bubble may start with, and how readily."""
    least = 0 if runs_on(profile) else 0.8
    places = {
        index: sqrt(value) * (LINE_BREAK if "\n" in clauses[index].words[0].gap else 1)
        for index in range(1, len(clauses))
        if (value := ease(clauses, index)) > least
    }
    return dict(sorted(places.items(), key=lambda place: (-place[1], rng.random()))[:MOST_PLACES])


def _likelihood(
    clauses: list[Clause], places: dict[int, float], letters: list[int], most: int, profile: Profile
) -> Callable[[int, int], float]:
    """How like the owner's messages a run of clauses is, in length and in the sentences that it can be made into."""
    least = [
        least_mark(clauses, index, profile) if places.get(index + 1, 0) >= 0.9 else "" for index in range(len(clauses))
    ]
    stops, commas = ([0, *accumulate(mark == kind for mark in least)] for kind in ".,")
    joints = [0, *accumulate(index + 1 in places or clause.ends_sentence for index, clause in enumerate(clauses))]
    usual = max(1.0, profile.mean("letters"))
    # A draft too long for one burst gets longer bubbles.
    scale = max(1.0, letters[-1] / most / usual)
    # With few places to cut, each stands for all the lengths near it.
    reach = max(1, letters[-1]) / scale / (len(places) + 1)
    reach *= (LONG_SENTENCE * min(MOST, max(1.0, profile.mean("sentences"))) / usual) ** 1.5

    def likelihood(start: int, end: int) -> float:
        length = letters[end] - letters[start]
        needed, spliced, room = (marks[end - 1] - marks[start] for marks in (stops, commas, joints))
        comma = profile.rate(f"commas/{band(length)}")
        # The chance that the owner would write no fewer stops than it needs, and no more than it has room for.
        enough, few_enough = 0.002 * 0.5 ** min(needed, 9), 0.01
        for count, share in profile.odds(f"sentences/{band(length)}").items():
            written = int(count) - 1
            enough += share * comma ** max(0, needed + spliced - written) if written >= needed else 0
            few_enough += share if written <= room else 0
        return float(reach * profile.density("letters", round(length / scale)) * enough**1.5 * few_enough**2)

    return likelihood


def _most_bubbles(letters: int, profile: Profile) -> int:
    """The owner's longest usual burst, or more if a long draft would otherwise outgrow their usual messages."""
    burst = profile.quantile("burst", 0.98, otherwise=MOST_BUBBLES)
    needed = ceil(letters / profile.quantile("letters", 0.6)) if burst > 1 else 1
    return int(min(MOST_BUBBLES, max(burst, needed)))
