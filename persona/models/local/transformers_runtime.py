"""Runs any Hugging Face chat model through transformers, on a GPU or Apple silicon where there is one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils.logging import disable_progress_bar

from persona.errors import ModelError
from persona.models.local.runtime import shared_start


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


class TransformersRuntime:
    def __init__(self, folder: Path, context: int) -> None:
        disable_progress_bar()
        device = best_device()
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        if not self._tokenizer.chat_template:
            raise ModelError("That model has no chat template: choose an instruction-tuned one.")
        dtype = torch.float32 if device == "cpu" else "auto"
        self._model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device).eval()
        self.context: int = min(context, getattr(self._model.config, "max_position_embeddings", context))
        added = self._tokenizer.added_tokens_decoder
        self.markers: Sequence[str] = [token.content for token in added.values() if token.special]
        self.ends = frozenset(number for number, token in added.items() if token.special)
        self._tokens: list[int] = []
        self._cache = DynamicCache(config=self._model.config)

    def template(self, messages: Sequence[dict[str, str]]) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                list(messages), tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True))

    def reuse(self, tokens: Sequence[int]) -> int:
        # Sliding-window and recurrent layers cannot be wound back, so such models start afresh.
        rewinds = all(type(layer).__name__ == "DynamicLayer" for layer in self._cache.layers)
        shared = shared_start(self._tokens, tokens) if rewinds else 0
        if not shared:
            self._cache = DynamicCache(config=self._model.config)
        elif shared < len(self._tokens):
            self._cache.crop(shared - len(self._tokens))
        del self._tokens[shared:]
        return shared

    def extend(self, tokens: Sequence[int], keep: int = 1) -> NDArray[np.float32]:
        known, self._tokens = self._tokens, []  # A failure half-way must leave nothing to reuse.
        with torch.inference_mode():
            ids = torch.tensor([list(tokens)], device=self._model.device)
            logits = self._model(ids, cache=self._cache, use_cache=True, logits_to_keep=keep).logits
        self._tokens = [*known, *tokens]
        return np.array(logits[0, -keep:].float().cpu().numpy(), np.float32)
