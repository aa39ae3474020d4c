"""The embedded model's reader: a FLAN-T5 that finds a question's answer in a text, and knows when there is none."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from persona.errors import ModelError
from persona.models.converting import converted
from persona.models.local.decoding import Checkpoint, log_shares
from persona.models.local.onnx_runtime import open_session
from persona.models.protocols import Finding
from persona.resources import render

LONGEST_PROMPT = 500
LONGEST_ANSWER = 32
START, END = 0, 1


class T5Reader:
    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        config, tokenizer = folder / "config.json", folder / "tokenizer.json"
        if not (config.exists() and tokenizer.exists() and "gated-gelu" in config.read_text(encoding="utf-8")):
            raise ModelError(f"The model in {folder} is not a FLAN-T5: choose a `reader` that is.")
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(LONGEST_PROMPT)
        made = converted(folder, "local.t5_graph", lambda: notify("Fitting the reader to this computer, once..."))
        self._encoder, self._decoder = (open_session(made / f"{side}.onnx") for side in ("encoder", "decoder"))

    def read(self, text: str, question: str, least: float, checkpoint: Checkpoint) -> Finding:
        prompt = self._tokenizer.encode(render("prompts/reading.txt", text=text, question=question)).ids
        names = [output.name for output in self._encoder.get_outputs()]
        read = dict(zip(names, self._encoder.run(None, _placed(prompt)), strict=True))
        answer, confidence = [START], 1.0
        while len(answer) <= LONGEST_ANSWER:
            checkpoint()
            shares = np.exp(log_shares(self._decoder.run(None, _placed(answer) | read)[0].ravel()))
            if answer == [START]:
                refusals = [self._tokenizer.encode(word).ids[0] for word in ("unanswerable", "Unanswerable")]
                confidence -= float(shares[refusals].sum())
                shares[refusals] = 0
            if confidence < least:
                break
            if (token := int(shares.argmax())) == END:
                return Finding(self._tokenizer.decode(answer).strip(), confidence, len(prompt) + len(answer))
            answer.append(token)
        return Finding("", confidence, len(prompt) + len(answer))


def _placed(tokens: list[int]) -> dict[str, NDArray[Any]]:
    places = np.arange(len(tokens), dtype=np.int64)
    return {"tokens": np.array([tokens], np.int64), "distances": (places - places[:, None])[None]}
