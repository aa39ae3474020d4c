"""A limit on how many tasks do one thing at once."""

import asyncio
from weakref import WeakKeyDictionary


class Slots:
    """A semaphore for each event loop, as one belongs to the first loop that waits on it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._semaphores: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()

    def one(self) -> asyncio.Semaphore:
        return self._semaphores.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self._count))
