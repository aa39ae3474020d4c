"""Readies the process, so that its event loop keeps answering the platforms while replies are being made."""

import gc
import sys

from memory import Audience
from persona.check import can_read, disclosure, reason_to_hold
from persona.check.questions import open_questions
from persona.persona import Persona

_REHEARSAL = "What did you get up to at the weekend, and how was the weather over there?"


def get_ready(persona: Persona) -> None:
    """Blocks. For a process that does nothing but serve."""
    persona.warm()
    persona.memory.start_indexing()
    # Loading a model or compiling the guards holds the interpreter for a long while, even from another thread.
    view = persona.memory.view(Audience.owner())
    view.recall(_REHEARSAL)
    persona.lookup.warm()
    persona.styles.for_view(view)
    can_read([_REHEARSAL])
    reason_to_hold(_REHEARSAL, "ok")
    disclosure(_REHEARSAL, persona.name)
    open_questions(_REHEARSAL)
    # A full collection would otherwise walk every library's objects, for a quarter of a second.
    gc.collect()
    gc.freeze()
    # After each socket call the loop waits this long for every busy thread; the default of 5 ms adds up.
    sys.setswitchinterval(0.0005)
