"""Converts a downloaded model for its runtime, once."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from persona.errors import ModelError


def converted(
    folder: Path, converter: str, starting: Callable[[], None] = lambda: None, adapter: Path | None = None
) -> Path:
    """What the module `converter` makes of the model in `folder`. It is made again when one of them has changed.

    The converter runs in a process of its own, so that the memory it needs goes back to the system.
    """
    from huggingface_hub import constants

    source = Path(__file__).parent.joinpath(*converter.split(".")).with_suffix(".py")
    weights = [(file.resolve(), file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    inputs = [source, *filter(None, [adapter])]
    version = hashlib.sha256(repr(weights).encode() + b"".join(map(Path.read_bytes, inputs))).hexdigest()[:16]
    target = Path(constants.HF_HOME, "persona", f"{source.stem}-{version}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            starting()
            for stale in target.parent.glob(f"{target.name}-*"):  # From a conversion that was cut short.
                shutil.rmtree(stale, ignore_errors=True)
            with TemporaryDirectory(prefix=f"{target.name}-", dir=target.parent) as scratch:
                (made := Path(scratch, "made")).mkdir()
                command = [
                    sys.executable,
                    "-P",
                    "-m",
                    f"{__package__}.{converter}",
                    str(folder),
                    str(made),
                    *map(str, inputs[1:]),
                ]
                if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                    cause = done.stderr.strip().rpartition("\n")[2] or "out of memory"
                    raise ModelError(
                        f"The model in {folder} could not be converted ({cause}): "
                        "free some disk space, or choose another."
                    )
                made.rename(target)
    return target
