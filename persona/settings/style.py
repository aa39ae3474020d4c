"""Settings of the style profile."""

from pydantic import BaseModel


class StyleSettings(BaseModel):
    pass
