"""The fixed sentences that the bots say to contacts."""

import tomllib
from collections.abc import Sequence

from persona.check.phrases import language_for
from persona.resources import read


def notice(which: str, texts: Sequence[str], name: str = "") -> str:
    """In the language of `texts` where there is a translation. `name` is the owner's."""
    languages = tomllib.loads(read("notices/contacts.toml"))
    return str(languages.get(language_for(texts), languages["en"])[which]).format(name=name)
