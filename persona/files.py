"""Reads and writes the small files in a persona's folder."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


def read_derived(path: Path, shape: type[T]) -> T | None:
    """A JSON file that can be made again. None if it is missing, or damaged in any way."""
    try:
        return TypeAdapter(shape).validate_json(path.read_bytes(), strict=True)
    except (FileNotFoundError, ValueError):
        return None


def write_whole(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    new = path.with_name(f"{path.name}.new")
    try:
        new.write_text(text, encoding="utf-8")
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)
