"""The keyboard's traces: spaces around marks, the shape of apostrophes, full-width marks."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from styler.profile import Profile
from styler.text import DASHES, Clause, Draft, Message, Seen, is_unspaced, yes

_GAPS = {"": "none", " ": "one", "  ": "two", "\n": "line"}


def measure(message: Message) -> Iterator[Seen]:
    for clause in message.clauses:
        for word in clause.words:
            if "'" in word.key:
                yield "apostrophes", "curly" if "’" in word.text else "straight"
        if clause.mark and clause.words:
            if not is_unspaced(clause.words[-1].key):
                yield f"spacing.before/{_sort(clause)}", yes(clause.mark_gap)
            elif ".." not in clause.mark:
                yield "full_width", yes(message.wide)
    for clause, following in pairwise(message.clauses):
        if _is_between_words(clause, following):
            gap = following.words[0].gap
            yield f"spacing.after/{_sort(clause)}", "line" if "\n" in gap else _GAPS.get(gap, "two")


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    shape, width = profile.draw("apostrophes", rng), profile.draw("full_width", rng)
    gaps = {name: gap for gap, name in _GAPS.items()}
    for bubble in draft.bubbles:
        bubble.wide = bubble.wide if width is None else width == "yes"
        for word in bubble.words if shape else ():
            if word.key:
                word.text = word.text.replace("'", "’") if shape == "curly" else word.text.replace("’", "'")
        for clause in bubble.clauses:
            if clause.words and clause.words[-1].key and _sort(clause) != "dash" and profile.odds("spacing.before"):
                spaced = not is_unspaced(clause.words[-1].key) and profile.does(f"spacing.before/{_sort(clause)}", rng)
                clause.mark_gap = " " if spaced else ""
        for clause, following in pairwise(bubble.clauses):
            if _is_between_words(clause, following) and "\n" not in following.words[0].gap:
                # "see.you" would be shown as a link.
                allowed = gaps.keys() - ({"none"} if clause.mark == "." else set())
                gap = profile.draw(f"spacing.after/{_sort(clause)}", rng, allowed.__contains__)
                following.words[0].gap = gaps[gap] if gap else following.words[0].gap


def _sort(clause: Clause) -> str:
    mark = clause.mark
    if mark in DASHES:
        return "dash"
    return "comma" if mark == "," else "stop" if mark == "." else "dots" if mark[:1] in ".…" else "cry"


def _is_between_words(clause: Clause, following: Clause) -> bool:
    if not (clause.mark and clause.words and following.words) or clause.faces or _sort(clause) == "dash":
        return False
    return bool(clause.words[-1].key and following.words[0].key) and not is_unspaced(following.words[0].key)
