"""Settings of the style profile."""

from pydantic import BaseModel


class StyleSettings(BaseModel):
    measure_tone: bool = True
    tone_model: str = "facebook/bart-large-mnli"
