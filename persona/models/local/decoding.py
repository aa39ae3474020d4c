"""Writes an answer token by token, and scores given ones."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from persona.errors import ModelError
from persona.models.local.runtime import Runtime
from persona.models.protocols import Completion, Message, Request

CHUNK = 128
"""Prompt tokens read between two checkpoints."""
LEAST_SHARE = 0.1
"""A token less likely than this share of the likeliest is never drawn: a small model's tail is noise."""
LOOP = 3
"""An answer never repeats a run of this many tokens."""

Checkpoint = Callable[[], None]
"""Called between steps; it raises to end the work."""


def complete(runtime: Runtime, request: Request, checkpoint: Checkpoint) -> Completion:
    prompt = _prompt(runtime, request.messages, request.start.rstrip(" "))
    logits = _read(runtime, prompt, checkpoint)
    rng = np.random.default_rng(request.seed and abs(request.seed))
    answer: list[int] = []
    text, cut_off = "", True
    while len(answer) < min(request.max_tokens, runtime.context - len(prompt)):
        if answer:
            checkpoint()
            logits = runtime.extend(answer[-1:])[0]
        if request.temperature:
            logits[_looping(answer)] = -np.inf
        if (token := _draw(logits, request.temperature, rng)) in runtime.ends:
            cut_off = False
            break
        answer.append(token)
        text = runtime.decode(answer)
        if stops := [at for stop in request.stop if (at := text.find(stop, 1)) > 0]:
            text, cut_off = text[: min(stops)], False
            break
    return Completion((request.start.rstrip(" ") + text).strip(), cut_off, len(prompt) + len(answer))


def likelihoods(
    runtime: Runtime, messages: Sequence[Message], options: Sequence[str], checkpoint: Checkpoint
) -> list[float]:
    prompt = _prompt(runtime, messages)
    first = log_shares(_read(runtime, prompt, checkpoint))
    scores = []
    for option in options:
        tokens = runtime.encode(option)[: runtime.context - len(prompt)]
        score = float(first[tokens[:1]].sum())
        if tokens[1:]:
            checkpoint()
            runtime.reuse(prompt)
            shares = log_shares(runtime.extend(tokens[:-1], keep=len(tokens) - 1))
            score += float(shares[np.arange(len(shares)), tokens[1:]].sum())
        scores.append(score)
    return scores


def _prompt(runtime: Runtime, messages: Sequence[Message], start: str = "") -> list[int]:
    def as_text(text: str) -> str:
        for marker in runtime.markers:  # Typed by a person, a control string must not act as one.
            text = text.replace(marker, f"{marker[0]} {marker[1:]}")
        return text

    turns = [{"role": message.role, "content": as_text(message.text)} for message in messages]
    tokens = runtime.encode(runtime.template(turns) + as_text(start))
    if len(tokens) >= runtime.context:
        raise ModelError(f"The prompt is over the model's {runtime.context} tokens: raise `context_tokens`.")
    return tokens


def _read(runtime: Runtime, tokens: Sequence[int], checkpoint: Checkpoint) -> NDArray[np.float32]:
    """Bring the runtime to the end of `tokens`, and return the logits there."""
    for at in range(runtime.reuse(tokens[:-1]), len(tokens), CHUNK):
        checkpoint()
        logits: NDArray[np.float32] = runtime.extend(tokens[at : at + CHUNK])[0]
    return logits


def _looping(answer: list[int]) -> list[int]:
    tail = answer[1 - LOOP :]
    return [answer[at + LOOP - 1] for at in range(len(answer) - LOOP + 1) if answer[at : at + LOOP - 1] == tail]


def _draw(logits: NDArray[np.float32], temperature: float, rng: np.random.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    likely = np.flatnonzero(logits >= logits.max() + np.log(LEAST_SHARE))
    weights = np.exp((logits[likely].astype(np.float64) - logits.max()) / temperature)
    return int(rng.choice(likely, p=weights / weights.sum()))


def log_shares(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    shares: NDArray[np.float32] = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shares
