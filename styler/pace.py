"""What only the order and the times of messages show: bursts, and the pace of replies."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from styler.text import Seen, yes

BURST_GAP = 180
LONGEST_BURST = 10
PROMPT_CHARACTERS = (25, 80, 250)
REPLY_SECONDS = (10, 30, 60, 300, 900, 3600, 14_400, 86_400)


@dataclass(frozen=True, slots=True)
class Sent:
    """One message of a chat. Of other people's, only the length counts, and whether it asks."""

    text: str
    mine: bool = True
    time: float | None = None
    """In seconds since 1970."""


def prompting(text: str) -> str:
    """The context in which a reply to `text` is counted: a long question gets another reply than an "ok"."""
    return f"{bisect_left(PROMPT_CHARACTERS, len(text))}/{'asked' if '?' in text else 'told'}"


def measure(chat: Sequence[Sent], sizes: dict[int, int], asking: Collection[int]) -> Iterator[tuple[int, Seen]]:
    """Observations, each with the index of its message.

    `sizes` has the words of each message that counts, and `asking` those of them that hold a question.
    """
    count = words = 0
    for index, size in sorted(sizes.items()) if has_turns(chat) else ():
        sent, gap = chat[index], _gap(chat, index)
        if gap is not None and not chat[index - 1].mine:
            if gap <= REPLY_SECONDS[-1]:
                yield index, ("pace.reply", str(REPLY_SECONDS[bisect_left(REPLY_SECONDS, gap)]))
        # Some exports give whole minutes, which say nothing about typing.
        elif gap and gap < 60 and len(sent.text) > 10:
            yield index, ("pace.typing", str(min(20, max(1, round(len(sent.text) / gap)))))
        count, words = count + 1, words + size
        if index + 1 not in sizes or not follows(chat, index + 1):
            first = index - count + 1
            after = f"/{prompting(chat[first - 1].text)}" if first and not chat[first - 1].mine else ""
            yield index, (f"burst{after}", str(min(count, LONGEST_BURST)))
            yield index, (f"asks.reply{after}", yes(any(at in asking for at in range(first, index + 1))))
            if words:
                yield index, (f"words.reply{after}", str(words if words < 30 else min(300, round(words, -1))))
            count = words = 0


def has_turns(chat: Sequence[Sent]) -> bool:
    """With no times and no other side, a whole chat would look like one burst."""
    return any(not sent.mine or sent.time for sent in chat)


def follows(chat: Sequence[Sent], index: int) -> bool:
    return index > 0 and chat[index - 1].mine and (_gap(chat, index) or 0) <= BURST_GAP


def _gap(chat: Sequence[Sent], index: int) -> float | None:
    now, before = chat[index].time, chat[index - 1].time
    return max(0.0, now - before) if index and now and before else None
