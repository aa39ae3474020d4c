"""The model, tone and check steps: a draft that may be sent, or a stock line where the model gives none."""

from dataclasses import replace
from random import Random

from persona.check.faults import alike
from persona.check.phrases import lines
from persona.drafting.chatting import chat
from persona.drafting.reading import Reader, Reading
from persona.models.protocols import Model, Scorer
from persona.preprocess import unseen
from persona.prompt import Briefing, Passage
from persona.turn import Step, Trace, unstored
from styler import Profile


async def draft(briefing: Briefing, profile: Profile, model: Model, rng: Random, trace: Trace) -> str:
    """Records in `trace` the memories and samples that the draft was made from."""
    if model.embedded and briefing.perceived and all(map(unseen, briefing.perceived)):
        return _stock("unseen", briefing, rng, trace)
    if model.embedded and briefing.findings:
        return briefing.findings[0]  # One short sentence already, which the model could only get wrong.
    if model.embedded and briefing.question and isinstance(model, Reader):
        return await Reading(briefing, model, trace).best_answer() or _stock("deflection", briefing, rng, trace)
    trace.memories += [item for passage in briefing.memories for item in passage.items]
    trace.samples += briefing.samples
    text = await chat(briefing, profile, model, rng, trace)
    return text or _stock("deflection" if briefing.question else "filler", briefing, rng, trace)


def _stock(kind: str, briefing: Briefing, rng: Random, trace: Trace) -> str:
    """Of the lines of this kind, one that was not said lately."""
    trace.steps.append(Step("check", f"no draft could be sent, so a stock line stands in ({kind})"))
    choices = lines(kind, briefing.name, [briefing.turn.text])
    recent = [" ".join(item.text for item in exchange.reply) for exchange in briefing.turn.window[-3:]]
    return rng.choice([line for line in choices if not any(alike(line, reply) for reply in recent)] or choices)
