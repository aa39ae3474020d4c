"""Keeps background indexing off the cores while the embedded model works, which it would slow many times over."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_WAIT_SECONDS = 30
"""So that indexing still creeps on beside a model that is never idle."""

_idle = threading.Event()
_idle.set()


@contextmanager
def foreground() -> Iterator[None]:
    _idle.clear()
    try:
        yield
    finally:
        _idle.set()


def wait_for_foreground() -> None:
    _idle.wait(LONGEST_WAIT_SECONDS)
