"""Recall: read the query, gather candidates, weigh them, and let the reranker judge the best."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from memory import keywords
from memory.candidates import SEEDS, Candidates
from memory.database import Database
from memory.dates import period_in
from memory.encoders import Floats
from memory.index import Index
from memory.ranking import WEIGHTS, Pool, Sought, weigh
from memory.values import Hit, Item, Query
from memory.vectors import Vectors, unpack
from memory.view import View

LONGEST_QUERY = 1000


class Search:
    def __init__(self, database: Database, vectors: Vectors, index: Index) -> None:
        self._db = database
        self._vectors = vectors
        self._index = index

    def hits(self, view: View, query: Query, k: int) -> list[Hit]:
        pool, sought = self.gather(view, query, k)
        if not pool.items:
            return []
        features = pool.features(sought)
        scores = weigh(features, WEIGHTS)
        relevance = 1 / (
            1 + np.exp(5 - 8 * features["meaning"] - 3 * features["words near"] + 2 * features["question"])
        )
        best = [place for place in np.argsort(-scores) if pool.items[place].ref not in query.without][:k]
        return [Hit(pool.items[place], float(scores[place]), float(relevance[place])) for place in best]

    def alike(self, view: View, text: str) -> list[int]:
        """The refs of the items that are most like `text` as a whole, best first."""
        self._index.refresh()
        candidates = Candidates(self._db, self._index, view)
        vectors = self._embed([text[:LONGEST_QUERY]])
        near = [] if vectors is None else candidates.by_meaning(vectors, 2 * SEEDS)
        return near or candidates.by_words(candidates.terms(keywords.terms(text[:LONGEST_QUERY])), 2 * SEEDS)

    def gather(self, view: View, query: Query, k: int) -> tuple[Pool, Sought]:
        self._index.refresh()
        candidates = Candidates(self._db, self._index, view)
        text, count = query.text[:LONGEST_QUERY], max(SEEDS, k) + len(query.without)
        period = period_in(text, query.now or datetime.now())
        undated = re.sub(re.escape(period.words), " ", text, flags=re.I) if period else text
        terms = candidates.terms(keywords.terms(undated))
        vectors = self._embed([undated, *query.also])
        seeds = candidates.by_words(terms, count)
        seeds += [] if vectors is None else candidates.by_meaning(vectors, count)
        seeds += candidates.by_date(period, terms, vectors, count // 2) if period else []
        stretches = candidates.stretches(seeds)
        items = view.get({ref for stretch in stretches for ref in stretch})
        stored = {} if vectors is None else self._vectors.stored([item.ref for item in items])
        known = dict(zip(stored, unpack(list(stored.values())), strict=True)) if stored else {}
        return Pool(items, stretches, known), Sought(text, terms, vectors, period, _speakers(query, items))

    def _embed(self, texts: Sequence[str]) -> Floats | None:
        if not self._vectors.comparable:
            return None
        return self._index.attempt("embedder", lambda: self._vectors.embedder.embed(texts))


def _speakers(query: Query, items: Sequence[Item]) -> frozenset[str]:
    words = set(re.findall(r"\w+", query.text.lower()))
    named = {item.sender for item in items if item.sender.lower().partition(" ")[0] in words - keywords.stopwords()}
    if not named and words & {"you", "your", "u", "ur"}:
        named = {item.sender for item in items if item.author == "owner"}
    return frozenset(named)
