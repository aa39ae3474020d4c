"""Which model answers, and how it is reached."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, SecretStr

DEFAULT_MODEL = "local"
"""The best embedded model that this computer can run."""


class ModelSettings(BaseModel):
    model: str = DEFAULT_MODEL
    base_url: str | None = None
    """Redirects whichever provider is in use."""
    ollama_url: str = "http://127.0.0.1:11434/v1"
    compatible_url: str | None = None
    """Unlike `base_url`, these two stay with their provider when another model is chosen."""
    allow_relay: str | None = None
    """The model, as `PROVIDER:NAME`, that Ollama may pass on to its cloud although its name does not say so."""
    model_deadline: PositiveFloat = 60
    """Seconds for one answer from a server, retries included. The embedded model has no deadline."""
    context_tokens: PositiveInt | None = None
    """The model's context, where the provider's default is wrong for it."""
    reasoning_effort: str | None = None
    """Sent as it is. Unset, a model that thinks is asked to think little."""
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    cohere_api_key: SecretStr | None = Field(None, validation_alias="CO_API_KEY")
    google_api_key: SecretStr | None = Field(None, validation_alias="GOOGLE_API_KEY")
    api_key: SecretStr | None = None
    """The key of the `compatible` server."""
