"""One request through the `openai` SDK."""

from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from persona.models.hosted.api import CONNECT_SECONDS, NO_KEY, ServerRefusal, Unreachable
from persona.models.hosted.failures import outlasts_retries
from persona.models.hosted.providers import Endpoint

_TLS = httpx2.create_ssl_context()
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


async def send(endpoint: Endpoint, path: str, body: Mapping[str, Any] | None = None) -> Any:
    """The answer as plain JSON: the SDK's own types validate nothing, and a replay must keep vendors' fields."""

    async def keep_own_headers(request: httpx2.Request) -> None:
        # The SDK adds OpenAI's account ids and headers from the environment, whomever it is talking to.
        if endpoint.provider.name != "openai":
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
        request.headers["authorization"] = f"Bearer {endpoint.key or NO_KEY}"

    # A client per request belongs to no one event loop and leaves nothing to close. A proxy or a redirect could take
    # a prompt off this machine.
    http = httpx2.AsyncClient(
        verify=_TLS,
        trust_env=not endpoint.local,
        event_hooks={"request": [keep_own_headers], "response": [_stop_futile_retries]},
    )
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    try:
        async with openai.AsyncOpenAI(
            api_key=endpoint.key or NO_KEY, base_url=endpoint.address, http_client=http, timeout=timeout
        ) as client:
            if body is None:
                response = await client.get(path, cast_to=httpx2.Response)
            else:
                response = await client.post(path, body=body, cast_to=httpx2.Response)
    except openai.APIStatusError as error:
        raise ServerRefusal(error.status_code, error.body) from None
    except openai.APIConnectionError:
        raise Unreachable from None
    answer = response.json()
    if answer.get("error"):
        raise ServerRefusal(response.status_code, answer["error"])
    return answer


async def _stop_futile_retries(response: httpx2.Response) -> None:
    """The SDK retries every 429, unless this header tells it not to."""
    if response.status_code == 429 and outlasts_retries((await response.aread()).decode(errors="replace")):
        response.headers["x-should-retry"] = "false"


async def model_names(endpoint: Endpoint) -> list[str]:
    answer = await send(endpoint, "/models")
    return [model["id"].removeprefix("models/") for model in answer["data"] or ()]
