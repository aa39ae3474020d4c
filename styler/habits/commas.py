"""Commas: after an opening word, and how many in the rest of a message."""

from collections.abc import Iterator
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, is_unspaced, yes

MOST = 4


def measure(message: Message) -> Iterator[Seen]:
    if message.size < 2:
        return
    commas = sum(clause.mark == "," for clause in message.clauses[:-1])
    first = message.clauses[0]
    if first.words and _is_opener(first.words[0]) and (len(first.words) > 1 or not first.ends_sentence):
        follows = len(first.words) == 1 and first.mark == "," and commas > 0
        commas -= follows
        yield f"commas.opener/{_sort(first.words[0])}", yes(follows)
    yield f"commas/{message.band}", yes(commas)
    if commas:
        yield f"commas.count/{message.band}", str(min(commas, MOST))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("commas"):
        return
    for bubble in draft.bubbles:
        clauses = bubble.clauses
        opened = _part_opener(clauses)
        if opened:
            habit = f"commas.opener/{_sort(clauses[0].words[0])}" if profile.odds("commas.opener") else "commas"
            _set(clauses[0], clauses[1], profile.does(habit, rng))
        places = [pair for pair in zip(clauses[opened:], clauses[opened + 1 :], strict=False) if _is_place(*pair)]
        places.sort(key=lambda pair: _need(*pair) + rng.random(), reverse=True)
        # Some drafts have no place for one, so where there is a place the owner's rate is reached by using it more.
        rate = profile.rate(f"commas/{bubble.band}")
        count = int(profile.draw(f"commas.count/{bubble.band}", rng) or 1) if rng.random() < 1.6 * rate else 0
        for index, (clause, following) in enumerate(places):
            _set(clause, following, index < count or count == MOST)


def _is_opener(word: Word) -> bool:
    return word.laugh or word.key in listed("interjections")


def _sort(word: Word) -> str:
    return "laugh" if word.laugh else "filler" if word.key in listed("openers") else "word"


def _part_opener(clauses: list[Clause]) -> bool:
    """Whether the message opens with a word that a comma may follow, which is then a clause of its own."""
    first = clauses[0]
    if not first.words or not _is_opener(first.words[0]):
        return False
    if len(first.words) == 1:
        return len(clauses) > 1 and first.mark == "," and not first.faces and bool(clauses[1].words)
    subject = first.key(1).split("'")[0] in listed("subjects", "question_words")
    if first.words[0].laugh or (subject and first.key(0) not in ("sure", "sorry", "right", "also", "exactly", "great")):
        clauses.insert(0, Clause([first.words.pop(0)]))
        return True
    return False


def _is_place(clause: Clause, following: Clause) -> bool:
    unmarked = not clause.mark and following.key(0) in ("but", "so")
    return bool(clause.words and following.words) and not clause.faces and (clause.mark == "," or unmarked)


def _need(clause: Clause, following: Clause) -> float:
    if not clause.mark:
        return -1
    if following.size == 1 or following.key(0) in ("and", "but", "so", "or"):
        return 0
    return 1


def _set(clause: Clause, following: Clause, comma: bool) -> None:
    last, first = clause.words[-1], following.words[0]
    # "No, thanks to you" and "room 4, 5 pm" say something else without theirs.
    safe = first.key.split("'")[0] in listed("subjects") | {"im", "its", "thats", "but", "not", "the"}
    negates = last.key in ("no", "not", "never") or last.key.endswith("n't") or last.key == "dont"
    parts_figures = not last.key and (not first.key or first.name)
    if clause.mark and ((negates and not safe) or parts_figures or (last.name and first.name)):
        return
    clause.mark = "," * comma
    first.gap = first.gap or ("" if comma and is_unspaced(first.key) else " ")
