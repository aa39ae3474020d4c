"""Runs a small Llama-shaped model in 8 bits on the CPU, without loading torch."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from jinja2.sandbox import ImmutableSandboxedEnvironment
from numpy.typing import NDArray
from tokenizers import Tokenizer

from persona.models.converting import converted
from persona.models.local.runtime import shared_start

LARGEST_WEIGHTS = 4 * 2**30
"""Bytes. A larger model would take too much memory to convert."""
CACHES = 3
"""Prompts whose starts are kept, so that a reply, a rewrite and a reflection do not evict each other."""


def supports(folder: Path) -> bool:
    config = json.loads((folder / "config.json").read_bytes())
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act") == "silu"
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and not any(config.get(extra) for extra in ("attention_bias", "mlp_bias", "quantization_config"))
        and _head_width(config) % 16 == 0
        and 0 < sum(file.stat().st_size for file in folder.glob("*.safetensors")) < LARGEST_WEIGHTS
        and (folder / "tokenizer.json").exists()
        and isinstance(_tokenizer_settings(folder).get("chat_template"), str)
    )


@dataclass
class Cache:
    """The attention state after `tokens`, in buffers that the graph reads and writes in place."""

    binding: Any
    buffers: list[Any] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)


class OnnxRuntime:
    def __init__(self, folder: Path, context: int, notify: Callable[[str], None]) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        settings = _tokenizer_settings(folder)
        self.context: int = min(context, config["max_position_embeddings"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        added = self._tokenizer.get_added_tokens_decoder()
        self.markers: Sequence[str] = [token.content for token in added.values() if token.special]
        self.ends = frozenset(number for number, token in added.items() if token.special)
        self._template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
            settings["chat_template"],
            {name: _content(settings.get(name)) for name in ("bos_token", "eos_token")}
            | {"strftime_now": lambda pattern: datetime.now().strftime(pattern)},
        )
        made = converted(
            folder, "local.llama_graph", lambda: notify("Fitting the chat model to this computer, once...")
        )
        self._session = open_session(made / "model.onnx")
        shape = [1, config["num_key_value_heads"], self.context, _head_width(config)]
        self._caches = [self._new_cache(shape) for _ in range(CACHES)]  # The one in use is last.

    def template(self, messages: Sequence[dict[str, str]]) -> str:
        return self._template.render(messages=messages, add_generation_prompt=True)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def reuse(self, tokens: Sequence[int]) -> int:
        shared = [shared_start(cache.tokens, tokens) for cache in self._caches]
        best = int(np.argmax(shared))
        # Any two prompts share a template's first tokens, which is no reason to overwrite a cache in use.
        chosen = best if shared[best] > 16 or shared[best] == len(tokens) else 0
        self._caches.append(self._caches.pop(chosen))
        del self._caches[-1].tokens[shared[chosen] :]
        return shared[chosen]

    def extend(self, tokens: Sequence[int], keep: int = 1) -> NDArray[np.float32]:
        cache = self._caches[-1]
        length = len(cache.tokens) + len(tokens)
        cache.binding.bind_cpu_input("tokens", np.array([tokens], np.int64))
        cache.binding.bind_cpu_input("last", np.array([length - 1], np.int32))
        cache.binding.bind_cpu_input("length", np.array(length, np.int32))
        cache.binding.bind_cpu_input("keep", np.array([-keep], np.int64))
        cache.binding.bind_output("logits")
        self._session.run_with_iobinding(cache.binding)
        cache.tokens += tokens
        return np.array(cache.binding.get_outputs()[-1].numpy()[0], np.float32)

    def _new_cache(self, shape: list[int]) -> Cache:
        cache = Cache(self._session.io_binding())
        for name in (given.name for given in self._session.get_inputs() if given.name.startswith(("key", "value"))):
            cache.buffers.append(onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(shape, np.float32)))
            cache.binding.bind_ortvalue_input(name, cache.buffers[-1])
            cache.binding.bind_ortvalue_output(f"new_{name}", cache.buffers[-1])
        return cache


def open_session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _tokenizer_settings(folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads((folder / "tokenizer_config.json").read_bytes())
    if (template := folder / "chat_template.jinja").exists():
        settings["chat_template"] = template.read_text(encoding="utf-8")
    return settings


def _content(token: str | dict[str, str] | None) -> str:
    return token["content"] if isinstance(token, dict) else token or ""


def _head_width(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])
