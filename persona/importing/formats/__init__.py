"""The formats that can be imported, a module each. The first that recognises a file reads it."""

from persona.importing.formats import json_lines, telegram, whatsapp
from persona.importing.values import Format

FORMATS: list[Format] = [
    telegram,
    json_lines,
    whatsapp,
]
