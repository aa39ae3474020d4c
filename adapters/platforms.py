"""The one list of chat platforms, and what `serve`, `setup` and `doctor` need from each."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from persona.live.channel import Channel
from persona.services.findings import Finding
from persona.settings import Settings

PACKAGES = ("adapters.telegram", "adapters.discord")
"""Each has a `PLATFORM`, and imports its client library only when that is used."""
DEADLINE_SECONDS = 20
"""For trying a token."""


@dataclass(frozen=True)
class Bot:
    """What trying a token showed. A library's errors may quote the token, so none of their text is in it."""

    findings: list[Finding]
    link: str = ""
    """Opens a chat with the bot, or invites it. Empty unless the token was accepted."""


@dataclass(frozen=True)
class Platform:
    name: str
    """In lower case. Its settings are `NAME_token` and `NAME_owner`, and its instructions `data/setup/NAME.txt`."""
    open_channel: Callable[[str, Settings], Channel]
    try_token: Callable[[str, Settings], Coroutine[Any, Any, Bot]]
    invitation: str = ""
    """What to say before the bot's link, if the owner has to open it."""
    code_link: str = ""
    """A link that sends the one-time code, with `{link}` and `{code}` to fill in."""

    @property
    def title(self) -> str:
        return self.name.title()

    def token(self, settings: Settings) -> str:
        secret = getattr(settings, f"{self.name}_token")
        return str(secret.get_secret_value()).strip() if secret else ""


def platforms() -> list[Platform]:
    return [import_module(package).PLATFORM for package in PACKAGES]


def open_channels(settings: Settings) -> list[Channel]:
    """One for each platform that has a token."""
    return [platform.open_channel(token, settings) for platform in platforms() if (token := platform.token(settings))]
