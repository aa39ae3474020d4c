"""Gets a model's files from Hugging Face, once."""

import errno
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from persona.errors import ModelError

TRANSFORMERS_FILES = ("*.json", "*.jinja", "*.safetensors", "merges.txt", "vocab.txt", "*.model")


def download(name: str, files: Sequence[str] = TRANSFORMERS_FILES) -> Path:
    """The folder that holds a model's `files` (glob patterns). `name` is a Hugging Face name or a folder.

    Once a download is complete, the network is not asked again.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder

    from huggingface_hub import constants, snapshot_download

    # The hub's cache cannot tell an interrupted snapshot from a whole one, so a note marks the whole ones.
    note = Path(constants.HF_HOME, "persona", re.sub(r"\W", "-", " ".join([name, *files]))[:200])
    with suppress(OSError, ValueError):
        paths = [Path(path) for path in json.loads(note.read_bytes())]
        if all(path.exists() for path in paths):
            return paths[0]
    try:
        folder = Path(snapshot_download(name, allow_patterns=list(files), ignore_patterns=["runs/*"]))
    except Exception as error:  # The hub raises its own errors, its HTTP library's and the system's.
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise ModelError(f"The disk is too full to download {name}: free some space.") from error
        raise ModelError(
            f"The model {name} could not be downloaded from Hugging Face ({type(error).__name__}): "
            "check its name and your connection, then try again."
        ) from error
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(json.dumps([str(path) for path in (folder, *folder.rglob("*"))]))
    return folder
