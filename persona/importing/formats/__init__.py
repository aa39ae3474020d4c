"""The formats that can be imported, a module each. The first that recognises a file reads it."""

from persona.importing.formats import (
    discord_csv,
    discord_json,
    discord_package,
    imessage,
    json_lines,
    messenger,
    signal,
    slack,
    sms,
    spreadsheet,
    telegram,
    telegram_html,
    transcript,
    whatsapp,
)
from persona.importing.values import Format

FORMATS: list[Format] = [
    imessage,
    sms,
    telegram_html,
    telegram,
    discord_json,
    discord_package,
    discord_csv,
    messenger,
    slack,
    signal,
    json_lines,
    spreadsheet,
    whatsapp,
    transcript,
]
