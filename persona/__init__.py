"""A chatbot that imitates its owner. Start with `Persona.open`."""

import os
from typing import TYPE_CHECKING, Any

from persona.errors import PersonaError

if TYPE_CHECKING:
    from persona.persona import Persona

__all__ = ["Persona", "PersonaError"]

# The libraries read these when they are imported, so they are set before any of them is.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ANONYMIZED_TELEMETRY"] = "False"
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
# OpenMP's threads spin while they wait for each other. Beside another busy program, long spins slow llama.cpp tenfold.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def __getattr__(name: str) -> Any:
    """Import `Persona` on first use, so that `persona --help` does not pay for it."""
    if name == "Persona":
        from persona.persona import Persona

        return Persona
    raise AttributeError(name)
