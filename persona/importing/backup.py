"""The file that `persona export` writes."""

from persona.importing.source import Source


def recognises(source: Source) -> bool:
    return False
