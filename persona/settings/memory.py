"""Settings of the index and of recall."""

from typing import Annotated

from pydantic import BaseModel, Field


class MemorySettings(BaseModel):
    chroma_url: Annotated[str, Field(pattern=r"^https?://[^/\s]+")] | None = None
    embedder: str | None = None
    """By default, the history's language decides."""
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """For an English history. `none` does without."""
