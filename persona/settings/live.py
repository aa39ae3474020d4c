"""Settings of the Discord and Telegram bots."""

from pydantic import BaseModel


class LiveSettings(BaseModel):
    pass
