"""The model, tone and check steps: a draft that may be sent, or a stock line where the model gives none."""

from dataclasses import replace
from random import Random

from persona.check import reason_to_hold
from persona.check.faults import alike, trim
from persona.check.grounding import new_words
from persona.check.phrases import lines, sentences
from persona.check.questions import asks
from persona.drafting.chatting import chat
from persona.drafting.reading import answer
from persona.models.protocols import Completion, Model, Reader
from persona.preprocess import unseen
from persona.prompt import Briefing
from persona.turn import Step, Trace
from styler import Profile

WORTH_A_REACTION = 5
"""Words said beside a question."""


async def draft(briefing: Briefing, profile: Profile, model: Model, rng: Random, trace: Trace) -> str:
    """Records in `trace` the memories and samples that the draft was made from."""

    def stock(kind: str) -> str:
        trace.steps.append(Step("check", f"no draft could be sent, so a stock line stands in ({kind})"))
        choices = lines(kind, briefing.name, [briefing.turn.text])
        recent = [" ".join(item.text for item in exchange.reply) for exchange in briefing.turn.window[-3:]]
        return rng.choice([line for line in choices if not any(alike(line, reply) for reply in recent)] or choices)

    if model.embedded and briefing.perceived and all(map(unseen, briefing.perceived)):
        return stock("unseen")
    if model.embedded and briefing.findings:  # One short sentence already, which the model could only get wrong.
        return trim(Completion(briefing.findings[0]), [briefing.name], [], []).text or stock("deflection")
    # A request that will be held needs a reply for the owner to approve, not a memory.
    if model.embedded and briefing.question and not reason_to_hold(briefing.turn.text, ""):
        found = await answer(briefing, model, trace) if isinstance(model, Reader) else None
        if found:
            return found
        briefing = replace(briefing, memories=briefing.memories[: found is None])
        # Without a telling word it is a "you want them?", which chat can take.
        if found is not None and new_words(briefing.question.partition(" (")[0], []):
            return f"{await _reaction(briefing, profile, model, rng, trace)} {stock('deflection')}".strip()
    elif model.embedded and briefing.question:
        briefing = replace(briefing, memories=())
    text = await chat(briefing, profile, model, rng, trace)
    return text or stock("deflection" if briefing.question else "no_news" if asks(briefing.turn.text) else "filler")


async def _reaction(briefing: Briefing, profile: Profile, model: Model, rng: Random, trace: Trace) -> str:
    """A sentence on what was said beside a question that has no answer."""
    rest = " ".join(part for part in sentences(briefing.turn.text) if not asks(part))
    if len(rest.split()) < WORTH_A_REACTION:
        return ""
    text = await chat(replace(briefing, turn=replace(briefing.turn, text=rest)), profile, model, rng, trace)
    return next((part + "." * part[-1].isalnum() for part in sentences(text) if not asks(part)), "")
