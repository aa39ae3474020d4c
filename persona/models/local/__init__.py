"""The embedded model: loads it, and gives it to one caller at a time, replies first."""

import asyncio
import platform
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from persona.errors import ModelError
from persona.models.download import download
from persona.models.local import decoding
from persona.models.local.runtime import Runtime
from persona.models.protocols import Completion, Finding, Message, Request, in_background
from persona.settings import Settings
from persona.settings.models import DEFAULT_MODEL

if TYPE_CHECKING:
    from persona.models.local.reader import T5Reader

T = TypeVar("T")
DEFAULT_NAME = DEFAULT_MODEL.removeprefix("local:")
DEFAULT_CONTEXT = 2048
QUIET_SECONDS = 1.0
"""How long background work stays away after a reply's call, since one reply may make several."""


class _Interrupted(Exception):
    pass


class LocalModel:
    embedded = True
    paid = False

    def __init__(self, name: str, settings: Settings, notify: Callable[[str], None]) -> None:
        self.name = f"local:{name}"
        self._source = name
        self._settings = settings
        self._notify = notify
        self._runtime: Runtime | None = None
        self._loading = threading.Lock()
        self._reader: T5Reader | None = None
        self._reader_name = "" if settings.reader == "none" else settings.reader
        self._loading_reader = threading.Lock()
        # One thread of its own, so that queued replies cannot use up the threads that the memory runs on.
        self._thread = ThreadPoolExecutor(1, "model")
        self._waiting = 0
        self._last_reply = 0.0

    def download(self) -> Path:
        """Get the model and its reader, and return the model's folder."""
        folder = download(self._source)
        with self._optional_reader():
            if self._reader_name:
                download(self._reader_name)
        return folder

    def load_reader(self) -> "T5Reader | None":
        """Download and load the reader if need be. Blocks."""
        from persona.models.local.reader import T5Reader

        with self._loading_reader, self._optional_reader():
            if self._reader_name and not self._reader:
                self._reader = T5Reader(download(self._reader_name), self._notify)
        return self._reader

    def load(self) -> Runtime:
        """Download and load the model if need be. Blocks."""
        with self._loading:
            if not self._runtime:
                try:
                    self._runtime = self._open()
                except ModelError:
                    raise
                except Exception as error:  # Each loader has errors of its own for a wrong or damaged folder.
                    cause = str(error).strip().partition("\n")[0][:200]
                    raise ModelError(f"{self._source} is no usable chat model ({cause}): choose another.") from error
            return self._runtime

    @property
    def context(self) -> int:
        return self.load().context

    def count_tokens(self, text: str) -> int:
        return len(self.load().encode(text))

    async def complete(self, request: Request) -> Completion:
        return await self._run(lambda runtime, checkpoint: decoding.complete(runtime, request, checkpoint))

    async def likelihoods(self, messages: Sequence[Message], options: Sequence[str]) -> list[float]:
        return await self._run(lambda runtime, checkpoint: decoding.likelihoods(runtime, messages, options, checkpoint))

    async def read(self, text: str, question: str, least: float) -> Finding | None:
        if not (reader := await asyncio.to_thread(self.load_reader)):
            return None
        return await self._run(lambda _, checkpoint: reader.read(text, question, least, checkpoint))

    @contextmanager
    def _optional_reader(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self._reader_name = ""
            self._notify(f"{error} Until the next start, most questions about your life will go unanswered.")

    def _open(self) -> Runtime:
        from persona.models.local import onnx_runtime

        folder = download(self._source)
        context = self._settings.context_tokens or DEFAULT_CONTEXT
        if self._settings.local_runtime == "auto" and onnx_runtime.supports(folder) and not _has_accelerator():
            return onnx_runtime.OnnxRuntime(folder, context, self._notify)
        from persona.models.local.transformers_runtime import TransformersRuntime

        return TransformersRuntime(folder, context)

    async def _run(self, work: Callable[[Runtime, decoding.Checkpoint], T]) -> T:
        if not in_background.get():
            self._waiting += 1
            try:
                return await self._attempt(work, lambda: False)
            finally:
                self._waiting -= 1
                self._last_reply = time.monotonic()
        while True:
            while self._waiting or time.monotonic() - self._last_reply < QUIET_SECONDS:
                await asyncio.sleep(QUIET_SECONDS / 4)
            with suppress(_Interrupted):
                return await self._attempt(work, lambda: self._waiting > 0)

    async def _attempt(self, work: Callable[[Runtime, decoding.Checkpoint], T], give_way: Callable[[], bool]) -> T:
        abandoned = False

        def timed() -> T:
            runtime = self.load()
            deadline = time.monotonic() + self._settings.model_deadline

            def checkpoint() -> None:
                if abandoned or give_way():
                    raise _Interrupted
                if time.monotonic() > deadline:
                    raise ModelError(
                        f"The embedded model took over {self._settings.model_deadline:g} seconds: "
                        "choose a smaller model, or raise `model_deadline`."
                    )

            return work(runtime, checkpoint)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, timed)
        finally:
            abandoned = True


def _has_accelerator() -> bool:
    """Asks torch only where there may be one, as importing it takes seconds."""
    if not (shutil.which("nvidia-smi") or shutil.which("rocm-smi") or platform.system() == "Darwin"):
        return False
    from persona.models.local.transformers_runtime import best_device

    return best_device() != "cpu"
