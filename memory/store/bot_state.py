"""Small named values that the bots keep across restarts."""

import json
from typing import Any

from memory.store.database import Database


class BotState:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str, default: Any = None) -> Any:
        stored = self._db.value("SELECT value FROM meta WHERE key = ?", [f"live.{name}"])
        value = None if stored is None else json.loads(stored)
        return default if value is None else value

    def set(self, name: str, value: object) -> None:
        self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [f"live.{name}", json.dumps(value)])
