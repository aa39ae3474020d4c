"""`routes.toml` in the persona's folder, and the files that routes are imported from."""

import json
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from persona.errors import PersonaError
from persona.routes.route import Route, plain


class RouteFile:
    """Follows edits made by hand or by another process, and keeps the owner's comments."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last: tuple[bytes, list[Route]] = (b"", [])

    def read(self) -> list[Route]:
        content = self.path.read_bytes() if self.path.exists() else b""
        if content != self._last[0]:
            self._last = (content, _parse(content, self.path))
        return list(self._last[1])

    def save(self, routes: Sequence[Route]) -> None:
        """Add the routes. Each takes the place of one with the same task."""

        def change(tables: Any) -> None:
            for route in routes:
                entry = route.model_dump(mode="json", exclude_defaults=True)
                if (index := _find(tables, route.task)) is None:
                    tables.append(entry)
                else:
                    tables[index] = entry

        self._edit(change)

    def remove(self, task: str) -> None:
        def change(tables: Any) -> None:
            if (index := _find(tables, task)) is None:
                raise PersonaError(f"No route has the task {task!r}: see `persona routes list`.")
            del tables[index]

        self._edit(change)

    def _edit(self, change: Callable[[Any], None]) -> None:
        with FileLock(self.path.with_suffix(".lock")):
            self.read()  # A file with a mistake in it is reported, not written over.
            try:
                document = tomlkit.parse(self._last[0].decode("utf-8-sig"))
                change(_tables(document))
                content = tomlkit.dumps(document).encode()
                _parse(content, self.path)  # Nor is a sound file replaced by one that cannot be read.
            except (ValueError, TOMLKitError) as error:
                raise PersonaError(f"{self.path} cannot take that change ({error}): edit it by hand.") from None
            replacement = self.path.with_suffix(".new")
            replacement.write_bytes(content)
            replacement.replace(self.path)


def read_routes(path: Path) -> list[Route]:
    """The routes in a TOML file, or in JSON: one entry, a list of them, or one a line."""
    if not (routes := _parse(path.read_bytes(), path)):
        raise PersonaError(f"{path} holds no routes: give a file of entries with a task and actions.")
    return routes


def _tables(document: tomlkit.TOMLDocument) -> Any:
    """A file may also hold one route by itself, which leaves no list to change."""
    tables = document.setdefault("routes", tomlkit.aot())
    if len(document) > 1 or not isinstance(tables, list):
        raise ValueError("its route does not stand under [[routes]]")
    return tables


def _find(tables: Any, task: str) -> int | None:
    return next((index for index, table in enumerate(tables) if plain(table["task"]) == plain(task)), None)


def _parse(content: bytes, path: Path) -> list[Route]:
    try:
        found = tomllib.loads(content.decode("utf-8-sig")) if path.suffix.lower() == ".toml" else _json(content)
    except (ValueError, RecursionError) as error:
        raise PersonaError(f"{path} cannot be read ({error}): correct it.") from None
    if isinstance(found, dict) and found.keys() <= {"routes"}:
        found = found.get("routes", [])
    entries = found if isinstance(found, list) else [found]
    return [Route.parse(entry, f"Route {number} in {path}") for number, entry in enumerate(entries, 1)]


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in error.doc.split("\n") if line.strip()]
