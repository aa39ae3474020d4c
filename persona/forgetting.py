"""Forgetting, for the parts of a persona that lie outside its memory."""

from collections.abc import Collection
from pathlib import Path

from memory.export import FILES
from memory.forgetting import Erased
from persona.persona import Persona


def forget(persona: Persona, refs: Collection[int] = (), chats: Collection[int] = ()) -> Erased:
    """Erase items and whole chats, and measure the style again without them. Blocks."""
    erased = persona.memory.forget(refs, chats)
    persona.styles.rebuild()
    return erased


def own_files_holding(home: Path, phrase: str) -> list[Path]:
    """Those of the files that the owner writes, which are theirs alone to change."""
    paths = [home / name for name in sorted({*FILES, *FILES.values(), "config.toml"})]
    wanted = phrase.removeprefix("*").strip().casefold()
    return [path for path in paths if path.is_file() and wanted in path.read_text("utf-8", "replace").casefold()]
