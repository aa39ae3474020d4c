"""Settings for pictures, voice notes, links and look-ups."""

from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr

from persona.models.pinned import CAPTIONER, HAS_TORCH, TRANSCRIBER

SEARCH_ENGINES = {"duckduckgo": "DuckDuckGo", "startpage": "Startpage", "yahoo": "Yahoo"}
"""Those that need no key, by their names in ddgs."""
_ENGINE = f"({'|'.join(SEARCH_ENGINES)})"


class MediaSettings(BaseModel):
    captioner: str = CAPTIONER if HAS_TORCH else "none"
    vision: bool = False
    transcriber: str = TRANSCRIBER if HAS_TORCH else "none"
    perceive_seconds: PositiveFloat = 45
    links_per_message: NonNegativeInt = 3
    web_lookups: bool = False
    wikipedia_languages: Annotated[str, Field(pattern=r"^[a-z, -]*$")] = ""
    wikipedia_contact: Annotated[str, Field(pattern=r"^(https?://[!-~]+|[!-~]+@[!-~]+)?$")] = ""
    """The owner's e-mail address or web page, for which Wikimedia allows more requests."""
    search_engines: Annotated[str, Field(pattern=rf"^{_ENGINE}([, ]+{_ENGINE})*$")] = ", ".join(SEARCH_ENGINES)
    """Asked in this order until one has results."""
    lookup_steps: PositiveInt = 4
    lookup_seconds: PositiveFloat = 30
    tavily_api_key: SecretStr | None = Field(None, validation_alias="TAVILY_API_KEY")
    tavily_api_url: str | None = None
