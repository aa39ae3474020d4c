"""What each of `Pool.features` counts for.

They began as regressions on six of the recall benchmark's ten dialogues, and were rounded and leant toward the
passage, which matters more where messages are short. The other four dialogues check them.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Logistic(NamedTuple):
    bias: float
    weights: Mapping[str, float]


RANK = {
    "meaning": 6.0,
    "words": 2.5,
    "meaning of the question before": 1.7,
    "words of the question before": 1.0,
    "meaning of the passage": 6.0,
    "words of the passage": 4.0,
    "best meaning nearby": 2.0,
    "by someone named": 2.6,
    "by you or me": 0.4,
    "length": 0.35,
    "question": -1.0,
    "about oneself": 0.7,
    "in the period": 4.2,
    "tells when": 2.0,
    "unanswered question": -8.0,
    "by the bot": -6.0,
}
VERDICT = 0.4
"""Of the reranker's log-odds."""

# Each tells a question's evidence from the best hits for a question about someone else's life.
RELEVANCE_JUDGED = Logistic(
    -2.8,
    {
        "best meaning nearby": 4.4,
        "meaning of the passage": 2.5,
        "words of the passage": 2.3,
        "in the period": 2.9,
        "verdict": 0.23,
    },
)
RELEVANCE = Logistic(
    -4.3, {"meaning": 2.4, "meaning of the passage": 5.9, "words of the passage": 3.8, "in the period": 2.5}
)
RELEVANCE_BY_WORDS = Logistic(-1.8, {"words of the passage": 4.5, "in the period": 1.6})
WEAK_EVIDENCE = {"unanswered question": 0.1, "by the bot": 0.3}
"""The share of its relevance that such a message keeps."""
