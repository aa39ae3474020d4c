"""Settings of the index and of recall."""

from pydantic import BaseModel


class MemorySettings(BaseModel):
    pass
