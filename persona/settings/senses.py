"""Settings for pictures, voice notes, links and look-ups."""

from pydantic import BaseModel


class SenseSettings(BaseModel):
    pass
