"""How a reply is made."""

from typing import Literal

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt


class ReplySettings(BaseModel):
    name: str | None = None
    """What the owner is called, where the exports do not say."""
    window_exchanges: NonNegativeInt = 10
    window_tokens: NonNegativeInt = 1000
    draft_seconds: NonNegativeFloat = 1.5
    """A model that costs nothing writes further drafts to pick from, as far as they fit in this time."""
    local_runtime: Literal["auto", "transformers"] = "auto"
    """`auto` runs the embedded model on llama.cpp wherever it can."""

    @property
    def exchanges_at_hand(self) -> int:
        """More than the window must hold, so that its start need not move with every turn."""
        return self.window_exchanges * 3 // 2
