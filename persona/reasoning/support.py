"""Checks a model's sentence against the words that it is supposed to rest on."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from persona.reasoning.lexicon import content, links, pattern, written_out

LEAST_SHARE = 0.5
"""With fewer of its words in the sources than this, a sentence is not even worth a second opinion."""


def says_the_same(restated: str, original: str) -> bool:
    """The same claim word for word and in the same tense, but for person, fillers and a corrected spelling."""
    new, old = content(restated), content(original)
    return links(restated) == links(original) and len(new) == len(old) and all(map(_respelt, new, old))


def missing(claim: str, sources: Sequence[str]) -> list[str]:
    """The claim's words that no source has in any form."""
    known = set(content("\n".join(sources)))
    return [word for word in content(claim) if word not in known and not any(_akin(word, other) for other in known)]


def invents(claim: str, sources: Sequence[str]) -> bool:
    """The claim has a name or a number that no source has."""
    known = set(content("\n".join(sources)))
    names = re.findall(r"(?<=[\w,] )[A-Z]\w+|\d[\d.,:]*", written_out(claim))
    return not known.issuperset(content(" ".join(names)))


def plausible(claim: str, sources: Sequence[str], given: Sequence[str] = ()) -> bool:
    """It invents nothing, and what it adds to the `given` words, such as the speakers' names, is largely sourced."""
    total, known = len(missing(claim, given)), [*sources, *given]
    return total > 0 and not invents(claim, known) and len(missing(claim, known)) <= total * (1 - LEAST_SHARE)


def reverses(claim: str, source: str, names: Sequence[str] = ()) -> bool:
    """The speakers' `names` aside, the claim repeats one of the source's clauses but for a negation."""
    wanted = set(content(claim)) - set(content(" ".join(names)))
    parts = pattern("breaks", r"[.!?\n] | \b(?:no|nah|nope)\b(?=,|\s+i\b) | %s").split(written_out(source))
    matching = [clause for part in parts if wanted - {"not"} <= (clause := set(content(part)))]
    return bool(matching) and all(("not" in clause) != ("not" in wanted) for clause in matching)


def _respelt(new: str, old: str) -> bool:
    if new == old:
        return True
    # The same start rules out "unhappy" for "happy", and the same end "lived" for "live".
    return (
        new.isalpha() and new[:2] == old[:2] and new[-1] == old[-1] and SequenceMatcher(None, new, old).ratio() > 0.85
    )


def _akin(word: str, other: str) -> bool:
    """Forms of one word, in most languages that inflect at the end."""
    short, long = sorted((word, other), key=len)
    return (
        word.isalpha()
        and len(short) >= 3
        and long.startswith(short[: max(3, len(short) - 1, len(long) - 3)])
        and len(long) - len(short) <= 4
    )
