"""How long a message runs, and so where a reply breaks into several."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from math import ceil, log
from random import Random

from styler.feeling import feeling_of
from styler.habits.sentences import runs_on
from styler.joints import can_run_on, divide, ease, is_reaction
from styler.profile import Profile
from styler.text import BANDS, Clause, Draft, Message, Seen, band

MOST_BUBBLES = 12
TRIES = 24
AWKWARDNESS = 0.35
"""What a poor place to break costs, against a bubble of the wrong length."""
CROWDING = 0.3
"""What a sentence costs that the owner would not have put in the same bubble."""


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
        bubble = Message(clauses[start:end], whole.english, follows=start > 0, wide=whole.wide)
        bubble.midway = start > 0 and not clauses[start - 1].ends_sentence
        bubble.feeling = feeling_of(bubble)
        draft.bubbles.append(bubble)


def _cuts(clauses: list[Clause], profile: Profile, rng: Random) -> list[int]:
    """Draw the lengths that the owner would have sent, and find natural breaks that come close to them."""
    places = {index: value for index in range(1, len(clauses)) if (value := ease(clauses, index))}
    if not runs_on(profile):
        places = {index: value for index, value in places.items() if value > 0.8}
    letters = [0, *accumulate(clause.letters for clause in clauses)]
    firmness = [0, *accumulate(_firmness(clauses, index, places, profile) for index in range(len(clauses)))]
    stops = [0, *accumulate(clause.ends_sentence for clause in clauses)]
    most = _most_bubbles(letters[-1], profile)
    lengths = _draw_lengths(letters[-1], len(places) + 1, most, profile, rng)

    luck = rng.random()
    roomy = {name: profile.quantile(f"sentences/{name}", luck, otherwise=9) - 1 for name in BANDS}

    urge = profile.rate("sentences/medium", "1") ** 8

    def cost(cuts: list[int]) -> float:
        parts = list(pairwise(cuts))
        found = sorted(letters[end] - letters[start] for start, end in parts)
        wanted = (lengths[int((rank + 0.5) * len(lengths) / len(found))] for rank in range(len(found)))
        misfit = sum(log((one + 4) / (other + 4)) ** 2 for one, other in zip(found, wanted, strict=True))
        crowding = CROWDING * sum(
            firmness[end - 1] - firmness[start]
            for start, end in parts
            if stops[end - 1] - stops[start] > roomy[band(letters[end] - letters[start])]
        )
        awkward = sum(-log(places[cut]) for cut in cuts[1:-1])
        return misfit + crowding + AWKWARDNESS * awkward + 0.3 * abs(len(found) - len(lengths))

    def attempt(count: int) -> list[int]:
        # The draft's own line breaks come first.
        ranked = sorted(
            places,
            key=lambda cut: (
                cut not in lines,
                rng.expovariate(places[cut] * (1 + urge * (firmness[cut] - firmness[cut - 1]))),
            ),
        )
        return [0, *sorted(ranked[: min(most - 1, max(count, len(lines)))]), len(clauses)]

    lines = {cut for cut in places if "\n" in clauses[cut].words[0].gap}
    tries = min(TRIES, 2 * len(places) ** 2 + 1)
    return min((attempt(len(lengths) - 1 + (0, 0, 1, 2)[number % 4]) for number in range(tries)), key=cost)


def _firmness(clauses: list[Clause], index: int, places: dict[int, float], profile: Profile) -> int:
    """How much the stop after a clause would be missed if the bubble went on without it."""
    if places.get(index + 1, 0) < 0.9 or is_reaction(clauses, index):
        return 0
    return 1 if can_run_on(clauses, index, carelessly=runs_on(profile)) else 8


def _most_bubbles(letters: int, profile: Profile) -> int:
    """The owner's longest usual burst, or more if a long draft would otherwise outgrow their usual messages."""
    burst = profile.quantile("burst", 0.98, otherwise=MOST_BUBBLES)
    needed = ceil(letters / profile.quantile("letters", 0.6)) if burst > 1 else 1
    return int(min(MOST_BUBBLES, max(burst, needed)))


def _draw_lengths(total: int, pieces: int, most: int, profile: Profile, rng: Random) -> list[float]:
    """`pieces` is how many parts the draft can be cut into.

    Someone who writes "Ok. On my way.. 5 min" puts several short pieces into a short message. A draft's pieces are
    longer, and sending each alone would lose the marks between them, so such an owner gets somewhat longer bubbles.
    """
    usual = profile.mean("sentences") + profile.rate("commas") * profile.mean("commas.count")
    stretch = min(2.0, max(1.0, usual * total / pieces / profile.mean("letters")))
    odds = profile.odds("letters")
    lengths: list[float] = []
    for length in map(int, rng.choices(list(odds), list(odds.values()), k=most)):
        if lengths and sum(lengths) + length / 2 > total / stretch:
            break
        lengths.append(length)
    scale = total / sum(lengths)
    return sorted(length * scale for length in lengths)
