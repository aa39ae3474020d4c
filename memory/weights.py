"""What each of `Pool.features` counts for."""

from collections.abc import Mapping
from typing import NamedTuple


class Logistic(NamedTuple):
    bias: float
    weights: Mapping[str, float]


RANK = {
    "meaning": 5.0,
    "words": 2.5,
    "meaning of the question before": 1.8,
    "words of the question before": 1.2,
    "meaning of the passage": 5.0,
    "words of the passage": 3.0,
    "best meaning nearby": 2.0,
    "by someone named": 2.2,
    "by you or me": 0.7,
    "length": 0.4,
    "question": -1.0,
    "unanswered question": -3.0,
    "about oneself": 0.5,
    "in the period": 3.5,
    "tells when": 1.5,
    "by the bot": -3.0,
}
VERDICT = 0.25
RELEVANCE = Logistic(-5, {"meaning": 8, "words of the passage": 3})
RELEVANCE_BY_WORDS = Logistic(-2, {"words of the passage": 4})
RELEVANCE_JUDGED = RELEVANCE
