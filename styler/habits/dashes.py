"""Dashes and semicolons, which models love and most people never type."""

from collections.abc import Iterator
from random import Random

from styler.profile import Profile
from styler.text import DASHES, Draft, Message, Seen, yes


def measure(message: Message) -> Iterator[Seen]:
    dashes = [clause for clause in message.clauses[:-1] if clause.mark in DASHES]
    if message.size > 7:
        yield "dashes", yes(dashes)
        yield "semicolons", yes(any(clause.mark == ";" for clause in message.clauses[:-1]))
    for clause in dashes:
        yield "dashes.shape", f" {clause.mark} " if clause.mark_gap else clause.mark


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("words"):
        return
    for bubble in draft.bubbles:
        for clause, following in zip(bubble.clauses, bubble.clauses[1:], strict=False):
            if clause.mark not in (*DASHES, ";") or not following.words:
                continue
            # About one longer message in five has a place where one could stand.
            keeps = rng.random() < 5 * profile.rate("semicolons" if clause.mark == ";" else "dashes")
            if keeps and clause.mark == ";":
                continue
            shape = profile.draw("dashes.shape", rng) if keeps else None
            shape = shape or ", "
            if not (clause.words[-1].key and following.words[0].key) and shape == shape.strip():
                shape = f" {shape} "
            clause.mark, clause.mark_gap = shape.strip(), (" " if shape.startswith(" ") else "")
            following.words[0].gap = " " if shape.endswith(" ") else ""
