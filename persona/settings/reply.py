"""How much a reply is shown."""

from pydantic import BaseModel, NonNegativeInt


class ReplySettings(BaseModel):
    window_exchanges: NonNegativeInt = 10
    window_tokens: NonNegativeInt = 1000
