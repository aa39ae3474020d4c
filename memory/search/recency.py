"""Where two memories disagree, the newer one wins."""

import re
from collections.abc import Sequence

from memory.search.ranking import Features, ParsedQuery, Pool, asking
from memory.search.vectors import Floats

RIVALS = 20
LATER_SECONDS = 3600
AS_GOOD_WITHIN = 2.5
SAME_SUBJECT = 0.4
LEAST_MATCH = 0.5
"""Of the best answer's match. "I moved to Bristol" shares little with "where do you live?"."""

_ABOUT_THE_PAST = re.compile(r"\b(did|was|were|had|used to|before|first|ago|when|ever)\b", re.I)
_CHANGE = re.compile(
    r"\b(moved|switched|changed|quit|sold|stopped|gave up|broke up|no longer|any ?more|these days|nowadays"
    r"|(i'?’?ve|have) gone|new (job|car|phone|flat|apartment|house|place|address|number))\b|\bnow\W*$",
    re.I,
)


def about_the_present(question: str) -> bool:
    return not _ABOUT_THE_PAST.search(question)


def newest_answer(pool: Pool, parsed: ParsedQuery, features: Features, scores: Floats, best: Sequence[int]) -> int:
    """The first of `best`, unless the question is about the present and its speaker has since answered anew."""
    first = best[0]
    if parsed.period or not about_the_present(parsed.text) or not asking(parsed.text):
        return first
    match = features["words" if pool.vectors is None else "meaning"]

    def supersedes(place: int) -> bool:
        item = pool.items[place]
        if (
            item.sender != pool.items[first].sender
            or features["question"][place] > 0.5
            or features["by the bot"][place]
        ):
            return False
        if scores[place] > scores[first] - AS_GOOD_WITHIN and match[place] >= 0.9 * match[first]:
            return True
        related = pool.vectors is None or pool.vectors[place] @ pool.vectors[first] >= SAME_SUBJECT
        return bool(related and match[place] >= LEAST_MATCH * match[first] and _CHANGE.search(item.text))

    later = [place for place in best[:RIVALS] if pool.at[place] > pool.at[first] + LATER_SECONDS]
    return max(filter(supersedes, later), key=lambda place: pool.at[place], default=first)
