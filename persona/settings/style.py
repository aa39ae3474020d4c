"""Settings of the style profile."""

from pydantic import BaseModel

from persona.models.pinned import TONE_MODEL


class StyleSettings(BaseModel):
    measure_tone: bool = True
    tone_model: str = TONE_MODEL
