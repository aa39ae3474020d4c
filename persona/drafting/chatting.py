"""Draws drafts of a free reply until one passes the check."""

from random import Random

from persona.check.faults import trim
from persona.models.protocols import Model, Request
from persona.prompt import ANSWER_TOKENS, Briefing, write
from persona.turn import Step, Trace

ATTEMPTS = 3


async def chat(briefing: Briefing, model: Model, rng: Random, trace: Trace) -> str:
    """A draft that may be sent, or nothing."""
    turn = briefing.turn
    request = write(briefing, small=model.embedded)
    recent = ["\n".join(item.text for item in exchange.reply) for exchange in turn.window]
    said = [briefing.said, briefing.card]
    known = [*said, turn.status, turn.sender, turn.quoted, *(f"{i.sender} {i.text}" for i in briefing.shown())]
    for _ in range(ATTEMPTS):
        completion = await model.complete(
            Request(request, 40 if model.embedded else ANSWER_TOKENS, seed=rng.getrandbits(31))
        )
        trace.tokens += completion.tokens
        checked = trim(completion, [briefing.name, turn.sender], said, recent, known if model.embedded else None)
        trace.steps.append(
            Step("draft", completion.text + (f" ({'; '.join(checked.faults)})" if checked.faults else ""))
        )
        if checked.text:
            return checked.text
    return ""
