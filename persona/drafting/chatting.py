"""Draws drafts of a free reply until one passes the check."""

from dataclasses import replace
from random import Random

from persona.check.faults import trim
from persona.check.phrases import sentences
from persona.errors import ModelError
from persona.models.protocols import Model, Request
from persona.prompt import ANSWER_TOKENS, Briefing, write
from persona.style.tone import retone
from persona.turn import Step, Trace
from styler import Profile

TEMPERATURES = (0.6, 0.8, 1.0)
"""One for each attempt: the same draw again would have the same fault."""
SMALL_TOKENS = 36
SMALL_SENTENCES = 2
"""The longer the embedded model writes, the further it strays."""


async def chat(briefing: Briefing, profile: Profile, model: Model, rng: Random, trace: Trace) -> str:
    """A draft that may be sent, or nothing."""
    turn, small = briefing.turn, model.embedded
    request = Request(write(briefing, small=small), ANSWER_TOKENS)
    if small:
        request = replace(request, max_tokens=SMALL_TOKENS, stop=["\n"])
    recent = ["\n".join(item.text for item in exchange.reply) for exchange in turn.window]
    said = [briefing.said, briefing.card] if small else []
    facts = [item for passage in briefing.memories for item in passage.items] + list(turn.overheard)
    facts += [item for exchange in turn.window for item in (*exchange.turn, *exchange.reply)]
    known = [*said, turn.status, turn.sender, turn.quoted, *(f"{item.sender} {item.text}" for item in facts)]
    trace.memories += [item for passage in briefing.memories for item in passage.items]
    trace.samples += briefing.samples
    silent, scrap = True, ""
    for temperature in TEMPERATURES:
        completion = await model.complete(replace(request, temperature=temperature, seed=rng.getrandbits(31)))
        trace.tokens += completion.tokens
        silent &= not completion.text.strip()
        toned = replace(completion, text=await retone(completion.text, profile, model, trace))
        if briefing.question and temperature == TEMPERATURES[-1]:
            recent = []  # Asked the same thing again, the same answer beats none.
        checked = trim(toned, [briefing.name, turn.sender], said, recent, known if small else None)
        faults = f" ({'; '.join(checked.faults)})" if checked.faults else ""
        trace.steps.append(Step("draft", completion.text + faults))
        if small and checked.faults and len(checked.text.split()) < 3:
            scrap = scrap or checked.text
        elif checked.text:
            return " ".join(sentences(checked.text)[:SMALL_SENTENCES]) if small else checked.text
    if silent and not small:
        raise ModelError(f"{model.name} gave {len(TEMPERATURES)} empty answers: try again, or choose another model.")
    return scrap
