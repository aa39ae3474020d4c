"""Weighs each candidate by what it says, what was said around it, who said it and when."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from memory.candidates import NEIGHBOURS, Term
from memory.dates import DAY, Period
from memory.encoders import Floats
from memory.values import Item

PAUSE_SECONDS = 6 * 3600
"""Messages further apart are no neighbours."""

WEIGHTS = {
    "meaning": 6.0,
    "words": 3.0,
    "meaning asked": 2.0,
    "words asked": 1.5,
    "meaning near": 3.0,
    "words near": 2.0,
    "speaker": 1.5,
    "length": 0.6,
    "question": -1.0,
    "about oneself": 0.5,
    "in period": 2.5,
    "tells when": 1.0,
    "bot": -2.0,
}

_ASKS_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|day|date|time))\b", re.I)
_TELLS_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|since|(last|next|this) \w+day|weekend|weeks?|months?|years?"
    r"|last night|this morning|(19|20)\d\d)\b",
    re.I,
)
_ONESELF = re.compile(r"\b(i|im|ive|my|me|we|our)\b", re.I)
_SENTENCE = re.compile(r"[^.!?？。\n]+[.!?？。]*")
_OPENS_QUESTION = re.compile(r"\W*(what|where|who|how|why|which)('?s)?\b|\W*(do|did|are|have|can|will) (you|u)\b", re.I)


@dataclass(frozen=True)
class Sought:
    """A query, read."""

    text: str
    terms: Sequence[Term]
    vectors: Floats | None
    period: Period | None
    speakers: frozenset[str]
    """Senders whom it asks about."""


class Pool:
    """The candidates, and who stands next to whom."""

    def __init__(
        self, items: Sequence[Item], stretches: Sequence[Sequence[int]], vectors: Mapping[int, Floats]
    ) -> None:
        self.items = items
        self._vectors = vectors
        self.at = np.array([item.order[0] for item in items])
        places = {item.ref: place for place, item in enumerate(items)}
        # The place past the last stands for "no neighbour".
        self.before, self.after = np.full((2, len(items) + 1), len(items))
        for stretch in stretches:
            for first, second in pairwise(places[ref] for ref in stretch if ref in places):
                if self.at[second] - self.at[first] < PAUSE_SECONDS:
                    self.after[first], self.before[second] = second, first

    def features(self, sought: Sought) -> dict[str, Floats]:
        items = self.items
        lengths = np.array([len(item.text.encode()) for item in items])
        refs = np.array([item.ref for item in items])
        rarities = np.array([term.rarity for term in sought.terms])
        holds = np.array([np.isin(refs, term.refs) for term in sought.terms], float).reshape(-1, len(items))
        shares = rarities / max(rarities.sum(), 1e-9)
        words, meaning = shares @ holds, self._cosines(sought.vectors)
        question = np.array([asking(item.text) for item in items])
        asked = self._around(np.array(["?" in item.text for item in items]) | (question > 0))[0]
        features = {
            "meaning": meaning,
            "words": words,
            "meaning asked": self._around(meaning)[0] * asked,
            "words asked": self._around(words)[0] * asked,
            "meaning near": np.maximum(meaning, self._around(meaning).max(axis=0)),
            "words near": shares @ np.maximum(holds, self._around(holds).max(axis=0)),
            "speaker": np.array([item.sender in sought.speakers for item in items]),
            "length": np.log(lengths.clip(5, 400)),
            "question": question,
            "about oneself": np.array([bool(_ONESELF.search(item.text)) for item in items]),
            "in period": self._nearness(sought.period),
            "tells when": np.array([bool(_TELLS_WHEN.search(item.text)) for item in items])
            if _ASKS_WHEN.search(sought.text)
            else np.zeros(len(items)),
            "bot": np.array([item.author == "bot" and item.kind == "message" for item in items]),
        }
        return {name: values.astype(np.float32) for name, values in features.items()}

    def _around(self, values: np.ndarray) -> np.ndarray:
        """The neighbours' values: one before, one after, two before, and so on."""
        padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], axis=-1)
        before = after = np.arange(len(self.items))
        found = []
        for _ in range(NEIGHBOURS):
            before, after = self.before[before], self.after[after]
            found += [padded[..., before], padded[..., after]]
        return np.array(found)

    def _cosines(self, vectors: Floats | None) -> np.ndarray:
        if vectors is None or not self._vectors:
            return np.zeros(len(self.items))
        known = np.einsum("ij,kj->ik", np.array(list(self._vectors.values())), vectors)
        cosines = dict(zip(self._vectors, (known[:, 0] + known.max(axis=1)) / 2, strict=True))
        usual = np.median(known)  # For what is not embedded yet.
        return np.array([cosines.get(item.ref, usual) for item in self.items])

    def _nearness(self, period: Period | None) -> np.ndarray:
        if not period:
            return np.zeros(len(self.items))
        days = np.maximum(2 * (period.start - self.at), self.at - period.end).clip(0) / DAY
        return np.asarray(1 / (1 + days))


def asking(text: str) -> float:
    """The share of a text that is questions."""
    asked = sum(len(part) for part in _SENTENCE.findall(text) if part[-1] in "?？" or _OPENS_QUESTION.match(part))
    return asked / max(1, len(text))


def weigh(features: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.sum([weight * features[name] for name, weight in weights.items()], axis=0)  # type: ignore[no-any-return]
