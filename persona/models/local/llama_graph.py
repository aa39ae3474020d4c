"""Turns a Llama-shaped model into an 8-bit ONNX graph: `python -m ... FOLDER TARGET_FOLDER`."""

import json
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto

from persona.models.local.graph import FUSED, Graph, Inputs


def convert(folder: Path, target: Path) -> None:
    """Inputs: `tokens`, `last` and `length` (positions, counting the cached ones), `keep` (minus the number
    of final positions that need logits), and each layer's cached `key` and `value`."""
    graph, config = Graph(folder), json.loads((folder / "config.json").read_bytes())
    heads, shared, epsilon = config["num_attention_heads"], config["num_key_value_heads"], config["rms_norm_eps"]
    width = config.get("head_dim") or config["hidden_size"] // heads
    theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
    angles = np.outer(np.arange(config["max_position_embeddings"]), theta ** (-np.arange(0, width, 2) / width))
    rotation = [graph.constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]

    x = graph.embed("tokens", "model.embed_tokens")
    cached = []
    for number in range(config["num_hidden_layers"]):
        layer, key, value = f"model.layers.{number}", f"key{number}", f"value{number}"
        cached += [key, value]
        normed = graph.norm(x, f"{layer}.input_layernorm", epsilon)
        mixed = graph.linear(normed, *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        mixed = graph.add(
            "GroupQueryAttention", mixed, "", "", key, value, "last", "length", *rotation,
            also=(f"new_{key}", f"new_{value}"), domain=FUSED, num_heads=heads, kv_num_heads=shared, do_rotary=1,
        )  # fmt: skip
        x = graph.add("Add", x, graph.linear(mixed, f"{layer}.self_attn.o_proj"))
        normed = graph.norm(x, f"{layer}.post_attention_layernorm", epsilon)
        gate = graph.add("QuickGelu", graph.linear(normed, f"{layer}.mlp.gate_proj"), domain=FUSED, alpha=1.0)  # SiLU
        inner = graph.add("Mul", gate, graph.linear(normed, f"{layer}.mlp.up_proj"))
        x = graph.add("Add", x, graph.linear(inner, f"{layer}.mlp.down_proj"))
    normed = graph.norm(graph.last(x, "keep"), "model.norm", epsilon)
    logits = graph.name(graph.multiply(normed, graph.weight("lm_head", "model.embed_tokens")), "logits")

    inputs: Inputs = {
        "tokens": (TensorProto.INT64, [1, "new"]),
        "last": (TensorProto.INT32, [1]),
        "length": (TensorProto.INT32, []),
        "keep": (TensorProto.INT64, [1]),
        **{name: (TensorProto.FLOAT, [1, shared, "context", width]) for name in cached},
    }
    graph.save(target / "model.onnx", inputs, [logits, *(f"new_{name}" for name in cached)])


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
