"""The fixed sentences that Persona says to contacts in its own voice. None of them is styled."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache

from persona.resources import read
from persona.text.language import closest_language


def notice(which: str, texts: Sequence[str], name: str | None = None) -> str:
    """In the language of `texts` where there is a translation. `name` is the owner's, if this audience may know one."""
    language = closest_language(texts, [language for language, known in _notices().items() if which in known])
    wording = _notices()[language]
    text = wording[which].format(name=name or wording["nameless"])
    return text if name else re.sub(r"(^|[.!] )(\w)", lambda start: start[0].upper(), text)


@cache
def _notices() -> dict[str, dict[str, str]]:
    return tomllib.loads(read("notices/contacts.toml"))
