"""The word lists and patterns of `data/reasoning/wording.toml`, and text reduced to what it claims."""

import re
import tomllib
from functools import cache, lru_cache
from typing import Any

import regex

from persona.resources import read

# Scripts without spaces are compared character by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = regex.compile(rf"(?V1){_UNSPACED}|\d+(?:[.,:]\d+)*|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+")


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads(read("reasoning/wording.toml"))


@cache
def pattern(name: str, frame: str = "%s") -> re.Pattern[str]:
    return re.compile(frame % wording()[name], re.IGNORECASE | re.VERBOSE)


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(wording()[name].split())


def written_out(text: str) -> str:
    """Without contractions and texting shorthand: "im" becomes "I am"."""

    def expand(match: re.Match[str]) -> str:
        word = match[0]
        if long := wording()["short_forms"].get(word.lower()):
            return word if word in ("ID", "ATM", "BC") else str(long)
        for ending, long in wording()["endings"].items():
            if word.lower().endswith(ending):
                return written_out(word[: -len(ending)]) + str(long)
        return word

    return re.sub(r"\b[A-Za-z]+(?:'[A-Za-z]+)?\b", expand, text.replace("’", "'"))


def words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"'s\b", "", written_out(text)).casefold())


@lru_cache(20_000)
def content(text: str) -> tuple[str, ...]:
    """The words that carry the claim, in order, with "lives" and "live" made one and every negation as "not"."""
    found = ("not" if word in word_list("negations") else word for word in words(text))
    return tuple(_uninflected(word) for word in found if word not in word_list("empty"))


def links(text: str) -> list[str]:
    """The small words that `content` leaves out although they can matter: "from Cork" is not "in Cork"."""
    return [link for word in words(text) if (link := wording()["links"].get(word))]


def _uninflected(word: str) -> str:
    return re.sub(r"(?<=..)(?:ies|ie|y|es|e|(?<!s)s)$", "", word.replace("our", "or"))


def phrase(key: str, /, **values: str) -> str:
    return str(wording()["phrases"][key].format(**values))


def outdates(clause: str, predicate: str) -> bool:
    """A speaker's first-person clause denies an older fact about them, or reports a change that ends it."""
    new, old = content(clause), content(predicate)
    if new == old:
        return False
    if _negation_aside(new) == _negation_aside(old):
        return ("not" in new) != ("not" in old) and in_past(clause) == in_past(predicate)
    flags = re.IGNORECASE | re.VERBOSE
    ended = any(
        re.search(change["fact"], predicate, flags) and re.search(change["ended_by"], clause, flags)
        for change in wording()["changes"]
    )
    # "I moved to Leeds" does not end "lives in Leeds".
    return ended and old[-1] not in new


def in_past(text: str) -> bool:
    return not word_list("past").isdisjoint(words(text))


def _negation_aside(claim: tuple[str, ...]) -> list[str]:
    return [word for word in claim if word not in content("not anymore longer")]
