"""Guards by meaning, for the wordings that no pattern knows."""

import tomllib

from memory import Memory, StoreError
from persona.errors import ModelError
from persona.resources import lines, read
from persona.tools.sorter import Sorter

KINDS = {
    "distress": "worry",
    "bot_question": "bot_question",
    "credentials_request": "credentials",
    "money_request": "money",
    "meeting_request": "meeting",
}
"""Each kind in `data/guards/wordings.toml`, the gravest first, with what a hunch of it is called."""
SURE = 0.55
LINES_READ = 8
LONGEST_LINE = 300


class Hunches:
    def __init__(self, memory: Memory) -> None:
        wordings = tomllib.loads(read("guards/wordings.toml"))
        examples = {kind: wordings[kind]["caught"] + wordings[kind]["meant"] for kind in KINDS}
        examples["harmless"] = [*lines("guards/harmless.txt"), *(t for kind in KINDS for t in wordings[kind]["left"])]
        self._sorter = Sorter(memory, list(KINDS), examples)

    def about(self, text: str) -> str:
        """One of the values of `KINDS`, or nothing. It blocks."""
        said = [line[:LONGEST_LINE] for line in text.split("\n") if line.strip()][-LINES_READ:]
        try:
            scores = self._sorter.scores(said) if said else []
        except (ModelError, StoreError):  # Without an embedder, the patterns still guard.
            return ""
        return next((name for at, name in enumerate(KINDS.values()) if any(row[at] >= SURE for row in scores)), "")
