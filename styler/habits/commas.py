"""Commas: after an opening word, and how many in the rest of a message."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from styler.boundaries import is_opener, negates, part_opener, runs_into
from styler.habits.sentences import runs_on
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, is_unspaced, yes

MOST = 4


def measure(message: Message) -> Iterator[Seen]:
    if not message.size:
        return
    commas = sum(clause.mark == "," for clause in message.clauses[:-1])
    first = message.clauses[0]
    if first.words and is_opener(first.words[0]) and (len(first.words) > 1 or not first.ends_sentence):
        follows = len(first.words) == 1 and first.mark == "," and commas > 0
        commas -= follows
        yield f"commas.opener/{_sort(first.words[0])}", yes(follows)
    yield f"commas/{message.band}", yes(commas)
    if commas:
        yield f"commas.count/{message.band}", str(min(commas, MOST))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("commas"):
        return
    careful = not runs_on(profile) and profile.rate("commas") > 0.2
    # What one bubble has no place for goes to another, so the reply as a whole reaches the owner's rate.
    owed, places = rng.random(), []
    for bubble in draft.bubbles:
        clauses = bubble.clauses
        opened = part_opener(clauses)
        if opened and clauses[0].mark in ("", ","):
            habit = f"commas.opener/{_sort(clauses[0].words[0])}" if profile.odds("commas.opener") else "commas"
            _set(clauses[0], clauses[1], profile.does(habit, rng))
        places += [pair for pair in pairwise(clauses[opened:]) if _is_place(*pair)]
        owed += profile.rate(f"commas/{bubble.band}") * profile.mean(f"commas.count/{bubble.band}")
    for clause, following in sorted(places, key=lambda pair: _need(*pair) + rng.random(), reverse=True):
        _set(clause, following, owed >= 1 or clause.spliced or (careful and bool(clause.mark)))
        owed -= bool(clause.mark)


def _sort(word: Word) -> str:
    return "laugh" if word.laugh else "filler" if word.key in listed("openers") else "word"


def _is_place(clause: Clause, following: Clause) -> bool:
    unmarked = not clause.mark and following.key(0) in listed("linking") | {"which", "especially", "even"}
    return bool(clause.words and following.words) and not clause.faces and (clause.mark == "," or unmarked)


def _need(clause: Clause, following: Clause) -> float:
    if not clause.mark:
        return -1
    if following.size == 1 or following.key(0) in ("and", "but", "so", "or"):
        return 0
    return 2 if clause.spliced else 1


def _set(clause: Clause, following: Clause, comma: bool) -> None:
    last, first = clause.words[-1], following.words[0]
    # "No, thanks to you" and "room 4, 5 pm" say something else without theirs.
    safe = first.key.split("'")[0] in listed("subjects") | {"im", "its", "thats", "but", "not", "the"}
    parts_figures = not last.key and (not first.key or first.name)
    # So does "let's eat, Grandma".
    addresses = first.name and (last.name or last.key in listed("verbs", "participles"))
    misleads = (negates(last) and not safe) or runs_into(clause, following)
    if clause.mark and (misleads or parts_figures or addresses or last.key == first.key):
        return
    clause.mark = "," if comma else ""
    first.gap = first.gap or ("" if comma and is_unspaced(first.key) else " ")
