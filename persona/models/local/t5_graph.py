"""Turns a FLAN-T5 into two small ONNX graphs: `python -m ... FOLDER TARGET_FOLDER`.

The encoder gives the keys and values that each layer of the decoder attends to. The decoder takes those and
the whole answer so far, which is too short to be worth a cache, and gives the next token's logits.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from persona.models.local.graph import FUSED, Graph, Inputs

FARTHEST = 512
"""Tokens. T5 was trained on no longer texts."""
TOKENS: Inputs = {
    "tokens": (TensorProto.INT64, [1, "tokens"]),
    "distances": (TensorProto.INT64, [1, "tokens", "tokens"]),
}


class _Stack(Graph):
    def __init__(self, folder: Path, side: str, bits: int) -> None:
        super().__init__(folder, bits)
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        table = self.weight(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias")
        biases = _by_distance(table, self.config["relative_attention_max_distance"], looks_ahead=side == "encoder")
        self.bias = self.add("Transpose", self.add("Gather", self.constant(biases), "distances"), perm=[0, 3, 1, 2])

    def normed(self, x: str, name: str) -> str:
        return self.norm(x, f"{name}layer_norm", self.config["layer_norm_epsilon"])

    def attend(self, x: str, layer: str, *read: str) -> str:
        """To itself, or to the keys and values of what was `read`."""
        name, normed = f"{layer}.{'EncDec' if read else 'Self'}Attention", self.normed(x, f"{layer}.")
        sources = read or (*(self.linear(normed, f"{name}.{part}") for part in "kv"), "", "", self.bias)
        mixed = self.add(
            "MultiHeadAttention", self.linear(normed, f"{name}.q"), *sources,
            domain=FUSED, num_heads=self.config["num_heads"], scale=1.0,
        )  # fmt: skip
        return self.add("Add", x, self.linear(mixed, f"{name}.o"))

    def feed(self, x: str, layer: str) -> str:
        name, normed = f"{layer}.DenseReluDense", self.normed(x, f"{layer}.")
        gate = self.add("FastGelu", self.linear(normed, f"{name}.wi_0"), domain=FUSED)
        return self.add("Add", x, self.linear(self.add("Mul", gate, self.linear(normed, f"{name}.wi_1")), f"{name}.wo"))


def _by_distance(table: NDArray[np.float32], farthest: int, *, looks_ahead: bool) -> NDArray[np.float32]:
    """Each head's bias toward a token that many places ahead. Rows counted from the end are for those behind."""
    ahead = np.r_[:FARTHEST, -FARTHEST:0]
    buckets = len(table) // (1 + looks_ahead)
    near, away = buckets // 2, np.abs(ahead)
    far = near + (np.log(away.clip(near) / near) / np.log(farthest / near) * near + 1e-6).astype(int)
    biases = table[np.where(away < near, away, far.clip(max=buckets - 1)) + buckets * looks_ahead * (ahead > 0)]
    return biases if looks_ahead else np.where(ahead[:, None] > 0, np.float32(-1e9), biases)


def _encoder(folder: Path, target: Path) -> list[str]:
    graph = _Stack(folder, "encoder", bits=8)
    x = graph.embed("tokens", "shared")
    for number in range(graph.config["num_layers"]):
        x = graph.feed(graph.attend(x, f"encoder.block.{number}.layer.0"), f"encoder.block.{number}.layer.1")
    x = graph.normed(x, "encoder.final_")
    read = [
        graph.name(graph.linear(x, f"decoder.block.{number}.layer.1.EncDecAttention.{part}"), f"{part}{number}")
        for number in range(graph.config["num_decoder_layers"])
        for part in "kv"
    ]
    graph.save(target, TOKENS, read)
    return read


def _decoder(folder: Path, target: Path, read: list[str]) -> None:
    graph = _Stack(folder, "decoder", bits=4)  # It mostly copies, which takes less precision than reading.
    x = graph.embed("tokens", "shared")
    for number in range(graph.config["num_decoder_layers"]):
        layer = f"decoder.block.{number}.layer"
        x = graph.attend(graph.attend(x, f"{layer}.0"), f"{layer}.1", f"k{number}", f"v{number}")
        x = graph.feed(x, f"{layer}.2")
    x = graph.normed(graph.last(x, graph.constant(np.array([-1]))), "decoder.final_")
    shape: list[int | str] = [1, "read", graph.config["num_heads"] * graph.config["d_kv"]]
    inputs = {**TOKENS, **dict.fromkeys(read, (TensorProto.FLOAT, shape))}
    graph.save(target, inputs, [graph.name(graph.linear(x, "lm_head"), "logits")])


if __name__ == "__main__":
    source, made = map(Path, sys.argv[1:])
    _decoder(source, made / "decoder.onnx", _encoder(source, made / "encoder.onnx"))
