"""Measures how well a classifier tells two sets of replies apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from persona.fidelity.features import features

FOLDS = 5
REPEATS = 10
Z = 1.96
REUSE = 2.0
"""Every reply both trains and tests, which up to doubles the variance that a separate test set would have."""

Bubbles = Sequence[str]


@dataclass(frozen=True)
class Estimate:
    """A measured figure with its 95% interval."""

    value: float
    low: float
    high: float

    def clearly_below(self, other: "Estimate") -> bool:
        """The 95% interval of the difference leaves out zero (Newcombe's square-and-add rule)."""
        return other.value - self.value > math.hypot(self.high - self.value, other.value - other.low)


def separation(real: Sequence[Bubbles], other: Sequence[Bubbles], vocabulary: frozenset[str]) -> Estimate:
    """The AUC of a logistic regression on single bubbles. `real[n]` and `other[n]` answer the same message.

    All bubbles of both answers stay in one fold: bubbles of one reply resemble each other, and so do two answers
    to one message, so either would let the classifier recognise what it has seen.
    """
    import numpy as np
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    rows = [
        (number, is_real, features(bubble, vocabulary))
        for number, pair in enumerate(zip(other, real, strict=True))
        for is_real, reply in enumerate(pair)
        for bubble in reply or [""]
    ]
    cases, labels = np.array([row[:2] for row in rows]).T
    seen = DictVectorizer(sparse=False).fit_transform(row[2] for row in rows)
    seen -= seen.mean(axis=0)
    rng = Random(0)
    scores = []
    for _ in range(REPEATS):
        order = rng.sample(range(len(real)), len(real))
        for fold in range(FOLDS):
            test = np.isin(cases, order[fold::FOLDS])
            judge = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
            judge.fit(seen[~test], labels[~test])
            scores.append(float(roc_auc_score(labels[test], judge.decision_function(seen[test]))))
    return with_interval(fmean(scores), len(real))


def with_interval(auc: float, replies: int) -> Estimate:
    """Every true AUC from which the measured one is within chance, by Hanley and McNeil's variance.

    It counts replies, since the bubbles of one are not independent. Unlike a bootstrap, it does not shrink to a
    point when a handful of replies happen to be told apart perfectly.
    """

    def is_plausible(true: float) -> bool:
        shared = (replies - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return (auc - true) ** 2 <= Z**2 * REUSE * true * (1 - true) * (1 + shared) / replies**2

    plausible = [auc, *filter(is_plausible, (step / 1000 for step in range(1001)))]
    return Estimate(auc, min(plausible), max(plausible))
