"""What this computer can run."""

import os
import platform
import time
from contextlib import suppress
from pathlib import Path

import psutil

from persona.models.download import cache_folder

MATRIX = 768


def cores() -> int:
    """The physical cores that this process may use. A second thread on a core only slows llama.cpp."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(psutil.cpu_count(logical=False) or allowed, allowed))


def memory_bytes() -> int:
    """All of the computer's memory, or its container's."""
    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def runs_llama_cpp() -> bool:
    """Its prebuilt x86 library needs AVX2, and would end the process without."""
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    return platform.machine().lower() not in ("x86_64", "amd64") or bool(__cpu_features__.get("AVX2"))


def gigaflops() -> float:
    """The speed of all cores at multiplying matrices. It is measured once, so that the choice of model is steady."""
    record = cache_folder() / f"gigaflops-{platform.machine()}-{cores()}"
    with suppress(OSError, ValueError):
        return float(record.read_text())

    import numpy as np

    matrix, products = np.ones((MATRIX, MATRIX), np.float32), 0
    started = time.process_time()  # Processor time, which other busy programs do not stretch.
    while (seconds := time.process_time() - started) < 0.3:
        matrix @ matrix
        products += 1
    speed = 2 * MATRIX**3 * products / seconds / 1e9 * cores()
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(f"{speed:.0f}")
    return speed
