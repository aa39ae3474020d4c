"""Settings of the Discord and Telegram bots."""

from typing import Literal

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr


class LiveSettings(BaseModel):
    telegram_token: SecretStr | None = Field(None, validation_alias="TELEGRAM_BOT_TOKEN")
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_BOT_TOKEN")
    telegram_owner: PositiveInt | None = None
    """The owner's user id. Without it, the owner is whoever sent the one-time code."""
    discord_owner: PositiveInt | None = None
    telegram_api_url: str = "https://api.telegram.org"

    starting_mode: Literal["auto", "approve"] = "auto"
    rate_limit: PositiveInt = 60
    """Messages that one person may have answered in ten minutes."""
    queue_limit: PositiveInt = 2000
    """Messages that may wait for an answer, over all chats."""
    daily_tokens: PositiveInt = 500_000
    """What a paid model may be billed for in one day of `serve`."""
    attachment_megabytes: PositiveFloat = 20
    """For the files of one turn together."""

    burst_seconds: NonNegativeFloat = 3
    """The silence after which someone is taken to have finished."""
    pace: NonNegativeFloat = 1
    """Multiplies the owner's measured pause before each bubble."""
    longest_pause: NonNegativeFloat = 6
    backlog_minutes: PositiveFloat = 15
    business_quiet_minutes: NonNegativeFloat = 10
    retry_seconds: PositiveFloat = 5
    """The first wait after a fault, and how often work that was put off is looked at again."""
    digest_hour: int = Field(21, ge=-1, le=23)
    """The local hour of the daily digest; -1 for none."""
