"""The recall step: the memories and samples for a turn, all read through the view."""

from memory import Item, View
from persona.prompt.briefing import Passage
from persona.recall import recall_for
from persona.turn import Turn

SAME_CONVERSATION_SECONDS = 3 * 3600


def passages(turn: Turn, view: View, count: int) -> list[Passage]:
    """Best first. No message is in two of them, or in the window as well."""
    seen = {item.ref for exchange in turn.window for item in (*exchange.turn, *exchange.reply)}
    found = []
    for hit in recall_for(turn, view):
        if hit.item.ref in seen or len(found) == count:
            continue
        # Without its time limit, the last words of March would pass for the context of June's first.
        items = [item for item in view.around(hit.item, 2, 2) if item.ref not in seen and _near(item, hit.item)]
        seen.update(item.ref for item in items)
        found.append(Passage(items, hit.item, hit.relevance))
    return found


def _near(one: Item, other: Item) -> bool:
    return (
        not (one.time and other.time) or abs(one.time.timestamp() - other.time.timestamp()) < SAME_CONVERSATION_SECONDS
    )
