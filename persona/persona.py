"""Wires one persona's parts together."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from memory import Memory, View
from persona.models.protocols import Model
from persona.settings import Settings, load_settings
from persona.turn import Reply, Turn


class Persona:
    def __init__(self, home: Path, settings: Settings, notify: Callable[[str], None], model: Model | None) -> None:
        self.home = home
        self.settings = settings
        self.notify = notify
        self.memory = Memory(home)
        if model:
            self.model = model

    @classmethod
    def open(
        cls,
        home: Path | str | None = None,
        *,
        demo: bool = False,
        model: str | Model | None = None,
        create: bool = True,
        notify: Callable[[str], None] = print,
    ) -> Self:
        folder = Path(home or os.environ.get("PERSONA_HOME") or user_data_path("persona"))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings = load_settings(folder)
        if isinstance(model, str):
            settings, model = settings.model_copy(update={"model": model}), None
        return cls(folder, settings, notify, model)

    @cached_property
    def model(self) -> Model:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.memory.owner_name() or "Me"

    async def compose(self, turn: Turn, view: View) -> Reply:
        raise NotImplementedError

    def close(self) -> None:
        self.memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
