"""Models that answer over HTTP, from a company's service or from a server on this machine."""

from persona.models.hosted.model import HostedModel
from persona.models.hosted.providers import PROVIDERS, locate
from persona.settings.fields import ModelSettings

__all__ = ["PROVIDERS", "HostedModel", "open_hosted"]


def open_hosted(provider: str, name: str, settings: ModelSettings) -> HostedModel:
    """The model `provider:name`. Its address and key are checked now; the server is not asked until it is used."""
    return HostedModel(locate(provider, name, settings), settings)
