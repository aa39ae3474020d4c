"""Measuring the owner's diction and mood, and checking the profile."""

import asyncio

from adapters.setup.saving import save
from adapters.setup.talk import Finding, Talk
from memory import Audience, Memory
from persona import Persona, PersonaError
from persona.models import open_model
from persona.settings import Settings
from persona.style import Styles

TOPIC = "Tone"


def check(styles: Styles, memory: Memory, settings: Settings) -> Finding:
    try:
        profile = styles.for_view(memory.view(Audience.owner()))
    except PersonaError as error:
        return Finding("problem", TOPIC, str(error))
    if not profile.messages:
        return Finding("off", TOPIC, "There are no messages of yours to measure yet.")
    habits = f"Your habits come from {profile.messages:,} message{'s' * (profile.messages > 1)}."
    if not styles.tone_is_current():
        if not settings.measure_tone:
            return Finding("off", TOPIC, f"{habits} Diction and mood are not measured.")
        return Finding("note", TOPIC, f"{habits} Diction and mood are still to be measured: run `persona profile`.")
    diction = sorted(profile.diction, key=profile.diction.__getitem__, reverse=True)[:2]
    described = f"Diction: {', '.join(diction)}. Mood: {', '.join(profile.mood[:3]) or 'none stands out'}."
    return Finding("ok", TOPIC, f"{habits} {described}")


def set_up(persona: Persona, talk: Talk) -> None:
    talk.heading(TOPIC)
    found = check(persona.styles, persona.memory, persona.settings)
    if talk.can_ask and _can_measure(persona, found):
        talk.explain("tone")
        save(persona, talk, measure_tone=talk.confirm("Measure them now?", persona.settings.measure_tone))
        found = _measure(persona, talk) or check(persona.styles, persona.memory, persona.settings)
    talk.report(found)


def _can_measure(persona: Persona, found: Finding) -> bool:
    if found.state in ("ok", "problem"):
        return False
    return bool(persona.styles.for_view(persona.memory.view(Audience.owner())).messages)


def _measure(persona: Persona, talk: Talk) -> Finding | None:
    """Measure, if that is wanted. The finding says why it could not be done."""
    if not persona.settings.measure_tone:
        return None
    try:
        model = open_model(persona.settings, persona.notify)
        with talk.progress("Reading your messages") as progress:
            if not asyncio.run(persona.styles.measure_tone(model, progress)):
                return Finding("off", TOPIC, "Diction and mood need more English than you have written.")
    except PersonaError as error:
        return Finding("problem", TOPIC, str(error))
    return None
