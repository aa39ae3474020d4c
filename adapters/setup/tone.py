"""Measuring the owner's diction and mood."""

import asyncio

from adapters.setup.saving import save
from adapters.setup.talk import Talk
from persona import Persona, PersonaError
from persona.models import open_model
from persona.services.findings import Finding
from persona.services.health import check_tone

TOPIC = "Tone"


def set_up(persona: Persona, talk: Talk) -> None:
    talk.heading(TOPIC)
    found = check_tone(persona.styles, persona.memory, persona.settings)
    if talk.can_ask and _can_measure(persona, found):
        talk.explain("tone")
        save(persona, talk, measure_tone=talk.confirm("Measure them now?", persona.settings.measure_tone))
        found = _measure(persona, talk) or check_tone(persona.styles, persona.memory, persona.settings)
    talk.report(found)


def _can_measure(persona: Persona, found: Finding) -> bool:
    if found.state in ("ok", "problem"):
        return False
    return bool(persona.styles.for_view(persona.history.view()).messages)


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
