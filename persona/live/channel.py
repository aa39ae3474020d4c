"""The boundary between a platform's adapter and everything that platforms share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import regex

from persona.live.events import Event, File, Place


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    """Comes back in a `Press`, even after a restart."""


class Refused(Exception):
    """The platform certainly did not do it. The text says why, and holds no token."""


class Unconfirmed(Exception):
    """A message may or may not have arrived, so it must not be sent again."""


class Inlet(Protocol):
    """What an adapter reports to."""

    async def receive(self, platform: str, event: Event) -> bool:
        """Returns once the event is stored, so that it may be acknowledged; False unless the owner sent it."""

    async def last_seen(self, platform: str) -> list[tuple[Place, int]]:
        """The newest message id in each admitted chat, for a platform that keeps no backlog of its own."""

    def online(self, platform: str, name: str) -> None: ...

    def offline(self, platform: str) -> None: ...


class Channel(Protocol):
    platform: str
    limit: int
    """The longest message, in UTF-16 units."""

    async def listen(self, inlet: Inlet) -> None:
        """Run until cancelled. After a `PersonaError` it is given up; after any other, called again."""

    async def send(self, place: Place, text: str, *, reply_to: str = "", buttons: Sequence[Button] = ()) -> None:
        """Send text that pings nobody, waiting out rate limits. Raises `Refused` or `Unconfirmed`.

        Links get no preview: for one, the platform would fetch a URL into which a page had the model write a memory.
        """

    async def show_typing(self, place: Place) -> None:
        """For about five seconds. Never fails."""

    async def download(self, file: File) -> bytes:
        """Raises `Refused`."""

    def escape(self, text: str) -> str:
        """Text that the platform will show exactly as it is."""

    async def close(self) -> None:
        """Sending works until this is called, even when listening has stopped."""


_URL = re.compile(r"https?://\S+")
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?…]\s|[。！？]", r"\s")]


def split(text: str, limit: int) -> list[str]:
    """Pieces of at most `limit` UTF-16 units. A URL is cut only if it is longer than a whole message."""
    pieces = []
    while text := text.strip():
        fitting = text[:limit].encode("utf-16-le", "replace")[: 2 * limit].decode("utf-16-le", "ignore")
        cut = len(text) if len(fitting) == len(text) else _best_cut(text, len(fitting))
        pieces.append(fitting[:cut].rstrip())
        text = text[cut:]
    return pieces


def _best_cut(text: str, most: int) -> int:
    head = text[: most + 1]
    urls = [url.span() for url in _URL.finditer(text, 0, most + len("https://_"))]
    for pattern in _BREAKS:
        cuts = [min(found.end(), most) for found in pattern.finditer(head, most // 2)]
        if cuts := [cut for cut in cuts if not any(start < cut < end for start, end in urls)]:
            return cuts[-1]
    before_url = next((start for start, end in urls if 0 < start < most < end), 0)
    return before_url or max(letter.start() for letter in regex.finditer(r"\X", head)) or most
