"""Settings of the style profile."""

from pydantic import BaseModel

from persona.models.pinned import HAS_TORCH, TONE_MODEL


class StyleSettings(BaseModel):
    measure_tone: bool = HAS_TORCH
    tone_model: str = TONE_MODEL
