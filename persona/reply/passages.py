"""Makes passages of what is recalled, since a text message seldom makes sense alone."""

from collections.abc import Iterator, Sequence

from memory import Hit, Item, View
from persona.reply.briefing import Passage, items_of
from persona.turn import Turn

SAME_CONVERSATION_SECONDS = 3 * 3600


def passages(hits: Sequence[Hit], turn: Turn, view: View, length: int) -> Iterator[Passage]:
    """Each hit with its neighbours, nearest first, up to `length` characters. None repeats the window."""
    window = {item.ref for item in items_of(turn.window)}
    covered = window | {item.ref for item in turn.overheard}
    for hit in hits:
        if hit.item.ref in covered or (hit.item.author, hit.item.kind) == ("bot", "message"):
            continue
        near = [
            item
            for item in view.around(hit.item, 6, 7)
            if item == hit.item or (item.ref not in window and item.text not in turn.text and _adjoins(item, hit.item))
        ]
        first = last = near.index(hit.item)
        for step in (1, -1) * 7:
            wider = near[max(0, first + min(step, 0)) : last + max(step, 0) + 1]
            if sum(len(item.text) for item in wider) <= length:
                first, last = near.index(wider[0]), near.index(wider[-1])
        items = near[first : last + 1 + near[last].text.endswith("?")]  # A question brings its answer.
        items = [item for item in items if item.ref not in covered]
        covered.update(item.ref for item in items)
        yield Passage(items, hit.item, hit.score)


def _adjoins(neighbour: Item, item: Item) -> bool:
    """The bot's own words are no evidence, and the last words of March are no context for June's first."""
    return neighbour.author != "bot" and abs(neighbour.order[0] - item.order[0]) < SAME_CONVERSATION_SECONDS
