"""Hands a file to a decoder in a process of its own."""

import json
import sys
from typing import Any, Literal

from persona.media import decoders
from persona.media.notes import Unreadable
from persona.programs import run_program
from persona.slots import Slots

OUTPUT_BYTES = 40_000_000

_DECODING = Slots(3)


async def decode(
    decoder: Literal["picture", "sound", "pdf", "html", "text"], data: bytes, *options: str
) -> dict[str, Any]:
    async with _DECODING.one():
        finished = await run_program([sys.executable, "-P", decoders.__file__, decoder, *options], data, OUTPUT_BYTES)
    if finished.status != 0:
        raise Unreadable("decoding it took too much time or memory")
    result: dict[str, Any] = json.loads(finished.output)
    if "error" in result:
        raise Unreadable(f"it could not be decoded ({result['error']})")
    return result
