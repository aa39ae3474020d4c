"""How a reply is made."""

from typing import Literal

from pydantic import BaseModel, NonNegativeInt


class ReplySettings(BaseModel):
    name: str | None = None
    """What the owner is called, where the exports do not say."""
    window_exchanges: NonNegativeInt = 10
    window_tokens: NonNegativeInt = 1000
    reader: str = "google/flan-t5-large"
    """A FLAN-T5 that finds the embedded model's answers in the memories. `none` does without."""
    local_runtime: Literal["auto", "transformers"] = "auto"
    """`auto` runs a Llama-shaped embedded model in 8 bits where there is no GPU."""
