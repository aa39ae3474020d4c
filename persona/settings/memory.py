"""Settings of the index and of recall."""

from typing import Annotated

from pydantic import BaseModel, Field

from persona.models.pinned import RERANKER


class MemorySettings(BaseModel):
    chroma_url: Annotated[str, Field(pattern=r"^https?://[^/\s]+")] | None = None
    embedder: str | None = None
    """By default, the history's language decides."""
    reranker: str = RERANKER
    """For an English history. `none` does without."""
