"""Tells which language a conversation is in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

ENOUGH_LETTERS = 40
CLEAR_LEAD = 3.0
"""In log-probability, of one language over the next."""
RUN = 5
"""Messages that are read together, since one alone is too short to tell."""
RUNS_READ = 60
LEAST_SHARE = 0.1
MISTAKEN_FOR = {"pcm": "en", "ext": "es", "an": "es"}
"""Casual English passes for Nigerian Pidgin, and casual Spanish for Extremaduran or Aragonese."""
_NO_LANGUAGE = re.compile(r"(?:https?://|www\.)\S+|\b\w+(?:-\w+){2,}|\b\w?(?:[hj][aei]){2,}\w*|(\w)\1{2,}")
"""Links, codes, laughter and drawn-out letters."""


def language_of(texts: Iterable[str]) -> str | None:
    """An ISO 639-1 code, or None where there is too little text to tell."""
    import py3langid

    text = _NO_LANGUAGE.sub(r"\1", " ".join(texts)[-20_000:].lower())
    if sum(len(letter.encode()) for letter in text if letter.isalpha()) < ENOUGH_LETTERS:
        return None
    language = str(py3langid.classify(text)[0])
    return MISTAKEN_FOR.get(language, language)


def likeliest_language(texts: Sequence[str], among: Mapping[str, float] | None = None) -> str | None:
    """The language of the last text, or of the last few where it is short.

    `among` gives the only languages that it may be, each with how likely it is beforehand.
    """
    if among is None:
        return language_of(texts[-1:])
    if len(among) < 2:
        return next(iter(among), None)

    import py3langid

    usual = max(among, key=among.__getitem__)
    for start in reversed(range(len(texts))):
        text = _NO_LANGUAGE.sub(r"\1", " ".join(texts[start:])[-2000:].lower())
        scores = {language: score for language, score in py3langid.rank(text) if language in among}
        first, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
        if scores[first] - scores[second] > CLEAR_LEAD:
            return str(first)
    return usual


def closest_language(texts: Sequence[str], among: Sequence[str]) -> str:
    """Of these languages, the one that the texts are in. It is the first unless another is clearly likelier."""
    import py3langid

    scores = dict(py3langid.rank(_NO_LANGUAGE.sub(r"\1", " ".join(texts)[-400:].lower())))
    best = max(among, key=scores.__getitem__)
    return best if scores[best] - scores[among[0]] > CLEAR_LEAD else among[0]


def languages_written(texts: Sequence[str]) -> dict[str, float]:
    """The share of each language that someone writes in a chat. Rare ones are left out, as mostly mistakes."""
    runs = [texts[start : start + RUN] for start in range(0, len(texts), RUN)]
    found = Counter(filter(None, map(language_of, runs[:: len(runs) // RUNS_READ + 1])))
    shares = {language: count / found.total() for language, count in found.most_common()}
    return {
        language: share
        for place, (language, share) in enumerate(shares.items())
        if not place or (share >= LEAST_SHARE and found[language] > 1)
    }
