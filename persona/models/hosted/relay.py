"""Finds out whether Ollama passes a model's prompts on to its makers' cloud.

A model that was copied or created from a cloud model is relayed under any name, and only the server knows.
"""

from enum import Enum, auto
from typing import Any

import httpx

from persona.models.hosted.api import NO_KEY, ServerRefusal, Unreachable
from persona.models.hosted.failures import NO_MODEL
from persona.models.hosted.providers import Endpoint

SHOW_SECONDS = 5


class Relay(Enum):
    NO = auto()
    YES = auto()
    UNKNOWN = auto()


def named_as_relayed(endpoint: Endpoint) -> bool:
    return endpoint.model.lower().endswith((":cloud", "-cloud"))


def ask(endpoint: Endpoint) -> Relay:
    """Sends the model's name and nothing else. Blocks. Raises `Unreachable`, or `ServerRefusal` for a missing model."""
    is_ollama = endpoint.provider.name == "ollama"
    if named_as_relayed(endpoint):  # The question itself would be relayed.
        return Relay.YES
    # Any server on this machine may be Ollama under another provider, except that it does not speak Cohere's API.
    if not is_ollama and (not endpoint.local or endpoint.provider.api == "cohere"):
        return Relay.NO
    status, shown = _show(endpoint)
    if shown.get("remote_host") or shown.get("remote_model"):
        return Relay.YES
    if NO_MODEL.search(str(shown.get("error")).lower()):
        raise ServerRefusal(status, shown)
    described = status == 200 and shown and "error" not in shown
    another_server = not is_ollama and status < 500
    return Relay.NO if described or another_server else Relay.UNKNOWN


def _show(endpoint: Endpoint) -> tuple[int, dict[str, Any]]:
    try:
        response = httpx.post(
            f"{endpoint.address.removesuffix('/v1')}/api/show",
            json={"model": endpoint.model},
            headers={"Authorization": f"Bearer {endpoint.key or NO_KEY}"},
            timeout=SHOW_SECONDS,
            trust_env=not endpoint.local,
        )
    except httpx.HTTPError:
        raise Unreachable from None
    try:
        return response.status_code, dict(response.json())
    except (ValueError, TypeError):
        return response.status_code, {}
