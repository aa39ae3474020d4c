"""What a turn brings to mind."""

from memory import Hit, Query, View
from persona.turn import Turn

MOST_MEMORIES = 8
LEAST_RELEVANCE = 0.2


def recall_for(turn: Turn, view: View) -> list[Hit]:
    """The memories that bear on a turn, best first. The turn itself and its window are left out."""
    if not turn.text.strip():
        return []
    shown = [item for exchange in turn.window for item in (*exchange.turn, *exchange.reply)] + [*turn.overheard]
    query = Query(turn.text, asker=turn.sender, now=turn.time, without={item.ref for item in shown})
    return [
        hit
        for hit in view.recall(query, MOST_MEMORIES)
        if hit.relevance >= LEAST_RELEVANCE and hit.item.text != turn.text
    ]
