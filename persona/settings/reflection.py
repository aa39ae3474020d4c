"""When the memory reflects, and with what."""

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt


class ReflectionSettings(BaseModel):
    reflect_in_background: bool = True
    reflect_after_messages: PositiveInt = 40
    reflect_after_minutes: PositiveFloat = 30
    """A chat that has been quiet this long is reflected on, however little was said."""
    reflect_imported_messages: NonNegativeInt = 2000
    """How many of the newest imported messages are reflected on unasked. With a paid model, none are."""
    summarizer: str | None = None
    """A BART model's name or folder, to write the summaries in the chat model's place."""
