"""Who the owner is on each platform: a setting, or whoever sent the one-time code."""

import hashlib
import secrets
import time

from memory import Memory
from memory.jottings import Jottings
from persona.settings import Settings

CODE_MINUTES = 30
# Twelve of these make 59 bits: nobody guesses that in half an hour, so wrong guesses need not lock the owner out.
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def new_code(memory: Memory, now: float | None = None) -> str:
    """A code that replaces any earlier one. It works once on each platform that has no owner yet."""
    code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
    Jottings(memory.database).set("code", [_digest(code), (now or time.time()) + CODE_MINUTES * 60])
    return code


def owner_of(memory: Memory, settings: Settings, platform: str) -> str | None:
    """The owner's user id on "telegram" or "discord"."""
    found = getattr(settings, f"{platform}_owner") or Jottings(memory.database).get(f"owner.{platform}")
    return str(found) if found else None


def owner_known(memory: Memory, settings: Settings, platform: str) -> bool:
    return owner_of(memory, settings, platform) is not None


def is_code(memory: Memory, text: str, now: float) -> bool:
    digest, expires = Jottings(memory.database).get("code", ["", 0])
    return secrets.compare_digest(digest, _digest(text.removeprefix("/start"))) and now < expires


def recognise(memory: Memory, platform: str, user: str) -> None:
    Jottings(memory.database).set(f"owner.{platform}", user)


def revoke_code(memory: Memory) -> None:
    Jottings(memory.database).set("code", None)


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
