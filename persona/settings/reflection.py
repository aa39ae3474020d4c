"""Settings of reflection."""

from pydantic import BaseModel


class ReflectionSettings(BaseModel):
    pass
