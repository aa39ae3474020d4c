"""A model that is loaded on first use, on a thread of its own."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

from persona.errors import ModelError
from persona.media.notes import Unreadable
from persona.models.download import TRANSFORMERS_FILES, download

RETRY_SECONDS = 600

LOADING = threading.Lock()
"""transformers changes torch's global state while it loads a model, and its imports race each other."""

Loaded = TypeVar("Loaded")
Result = TypeVar("Result")


class Worker(Generic[Loaded]):
    """A deadline ends only the wait: a download goes on, and a later turn finds the model ready."""

    def __init__(self, load: Callable[[], Loaded], loss: str, notify: Callable[[str], None]) -> None:
        """`loss` says what the owner goes without if the model cannot be had. They are told once."""
        self._load = load
        self._loss = loss
        self._notify = notify
        self._thread = ThreadPoolExecutor(1)
        self._loaded: Loaded | None = None
        self._failed_at: float | None = None

    async def run(self, job: Callable[[Loaded], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._run, job)

    def _run(self, job: Callable[[Loaded], Result]) -> Result:
        if self._loaded is None and (self._failed_at is None or time.monotonic() > self._failed_at + RETRY_SECONDS):
            try:
                self._loaded = self._load()
            except Exception as error:  # Whatever is wrong with a model's files, the bot still answers.
                if self._failed_at is None:
                    self._notify(f"{self._loss} {_explain(error)}")
                self._failed_at = time.monotonic()
        if self._loaded is None:
            raise Unreadable("its model cannot be had")
        return job(self._loaded)


def _explain(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    reason = str(error).partition("\n")[0][:200]
    return f"The model could not be loaded ({reason}): check its name in config.toml."


def weights(name: str) -> Path:
    """A model's folder. BLIP and its like were published before safetensors; torch reads only their tensors."""
    folder = download(name)
    return folder if any(folder.glob("*.safetensors")) else download(name, (*TRANSFORMERS_FILES, "pytorch_model.bin"))
