"""The model, tone and check steps: draws drafts until one may be sent."""

from random import Random

from persona.check.faults import trim
from persona.check.phrases import lines
from persona.models.protocols import Model, Request
from persona.prompt import ANSWER_TOKENS, Briefing, write
from persona.style.tone import retone
from persona.turn import Step, Trace
from styler import Profile

ATTEMPTS = 3


async def draft(briefing: Briefing, profile: Profile, model: Model, rng: Random, trace: Trace) -> str:
    turn = briefing.turn
    recent = ["\n".join(item.text for item in exchange.reply) for exchange in turn.window]
    for _ in range(ATTEMPTS):
        completion = await model.complete(Request(write(briefing, small=model.embedded), ANSWER_TOKENS))
        trace.tokens += completion.tokens
        checked = trim(completion, [briefing.name, turn.sender], [turn.text], recent)
        trace.steps.append(Step("draft", completion.text))
        if checked.text:
            return await retone(checked.text, profile, model, trace)
    return rng.choice(lines("filler", briefing.name, [turn.text]))
