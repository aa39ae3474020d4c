"""How long a message runs, and so where a reply breaks into several."""

from collections.abc import Iterator
from itertools import accumulate
from math import sqrt
from random import Random

from styler.feeling import feeling_of
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, band

MOST_BUBBLES = 8
MOST_SENTENCES = 5
LOOK_AHEAD = 40
_JOINING = frozenset({"but", "so", "and", "because", "cause", "cuz", "coz", "cos", "bc", "plus", "especially", "which"})


def measure(message: Message) -> Iterator[Seen]:
    if size := message.size:
        yield "words", str(size if size < 30 else round(size, -1))
        yield f"sentences/{message.band}", str(min(MOST_SENTENCES, 1 + sum(c.ends_sentence for c in message.clauses[:-1])))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("words"):
        return
    [whole] = draft.bubbles
    clauses = [part for clause in whole.clauses for part in (_divide(clause) if whole.english else [clause])]
    most = min(MOST_BUBBLES, int(profile.quantile("burst", 0.98, otherwise=MOST_BUBBLES)))
    draft.bubbles = []
    while clauses:
        left = most - len(draft.bubbles)
        count = _take(clauses, left, profile, rng) if left > 1 else len(clauses)
        bubble = Message(clauses[:count], whole.english, size=sum(c.size for c in clauses[:count]), wide=whole.wide)
        bubble.feeling = "down" if whole.feeling == "down" and count == len(whole.clauses) else feeling_of(bubble)
        _join_reactions(bubble, profile, rng)
        draft.bubbles.append(bubble)
        clauses = clauses[count:]


def _take(clauses: list[Clause], bubbles_left: int, profile: Profile, rng: Random) -> int:
    """How many clauses go into the next bubble.

    Each place to stop gets the owner's share of the lengths nearest to it, less where it is an awkward place, and
    less where the bubble would hold more sentences than the owner puts into one.
    """
    sizes = list(accumulate(clause.size for clause in clauses))
    stops = []
    for count in range(1, min(len(clauses), LOOK_AHEAD) + 1):
        if sizes[count - 1] and (ease := _ease(clauses, count)):
            stops.append((count, sizes[count - 1], ease))
            if count < len(clauses) and clauses[count].words and "\n" in clauses[count].words[0].gap:
                break
    if not stops:
        return len(clauses)
    lengths = [(int(length), share) for length, share in profile.odds("words").items()]
    weights, low = [], 0.0
    for index, (count, size, ease) in enumerate(stops):
        high = sqrt(size * stops[index + 1][1]) if index + 1 < len(stops) else float("inf")
        share = sum(share for length, share in lengths if low < length <= high) + 1e-4
        sentences = 1 + sum(c.ends_sentence and not _is_reaction(clauses, i) for i, c in enumerate(clauses[: count - 1]))
        odds = profile.odds(f"sentences/{band(size)}")
        usual = sum(share for number, share in odds.items() if int(number) >= min(sentences, MOST_SENTENCES))
        # A long draft is shared out evenly, or the last bubble would get all that is left.
        room = min(1.0, size * bubbles_left / sizes[-1]) ** 2
        weights.append(share * ease * room * (min(1.0, 2 * usual + 1e-3) if odds else 1))
        low = high
    return rng.choices(stops, weights)[0][0]


def _ease(clauses: list[Clause], count: int) -> float:
    """How natural it is to press send after `count` clauses: 1 after a sentence, 0 in the middle of a thought."""
    if count == len(clauses):
        return 1
    last, following = clauses[count - 1], clauses[count]
    if not following.words or "\n" in following.words[0].gap:
        return bool(following.words)
    if not following.size or (last.faces and not last.mark and following.words[0].text.islower()):
        return 0
    if last.ends_sentence:
        return 1
    if last.mark in ("-", "--", "–", "—", ";"):
        return 0.8 if last.size > 1 and following.size > 1 else 0
    start = max((i + 1 for i in range(count) if clauses[i].ends_sentence), default=0)
    # Half of a question would read as a statement, and "if it rains" is no message.
    closing = next((clause for clause in clauses[count:] if clause.ends_sentence), clauses[-1])
    opens_anew = following.key(0).split("'")[0] in listed("subjects", "question_words") or following.key(0) in _JOINING
    if _is_reaction(clauses, count - 1):
        return 0.4 if opens_anew and following.size > 2 else 0
    if closing.asks or clauses[start].key(0) in ("if", "when", "although", "since", "while", "as", "after", "even", "once"):
        return 0
    if not last.key(0).isascii() and last.size > 2:
        return 0.5
    return 0.6 if opens_anew and last.size > 2 and following.size > 2 else 0


def _divide(clause: Clause) -> Iterator[Clause]:
    """Part a clause before "but" and its like where a new thought begins with no comma."""
    start = 0
    for index in range(3, len(clause.words) - 3):
        subject = clause.key(index + 1).split("'")[0] in ("i", "im", "it", "its", "we", "they", "he", "she")
        if clause.key(index) in _JOINING and index - start > 2 and (subject or clause.key(index) == "but"):
            if not any(word.text == "(" for word in clause.words[:index]):
                yield Clause(clause.words[start:index])
                start = index
    clause.words = clause.words[start:]
    yield clause


def _is_reaction(clauses: list[Clause], index: int) -> bool:
    """A "Wow!" or a "Thanks, Sam!", which can run on into the next sentence."""
    if index and not clauses[index - 1].ends_sentence:
        return clauses[index].size == 1 and _is_reaction(clauses, index - 1)
    clause = clauses[index]
    reacts = clause.words and (clause.words[0].laugh or clause.key(0) in listed("interjections"))
    return bool(reacts) and clause.size < 3 and not clause.asks and not clause.faces


def _join_reactions(bubble: Message, profile: Profile, rng: Random) -> None:
    ends = [index for index, clause in enumerate(bubble.clauses[:-1]) if clause.ends_sentence]
    spare = len(ends) + 1 - int(profile.draw(f"sentences/{bubble.band}", rng) or MOST_SENTENCES)
    for index in [index for index in ends if _is_reaction(bubble.clauses, index)][: max(0, spare)]:
        bubble.clauses[index].mark = ","
