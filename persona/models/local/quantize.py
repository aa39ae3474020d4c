"""Turns a Llama-shaped model into an 8-bit ONNX graph: `python -m persona.models.local.quantize FOLDER FILE`.

It runs once, in a process of its own, so that the memory it needs goes back to the system.
Weights and activations are both scaled in small blocks. One scale for a whole tensor would be ruined
by the few huge activations that these models have.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model  # Also teaches NumPy about bfloat16.
from safetensors.numpy import load_file

BLOCK = 64
FUSED = "com.microsoft"


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, operator: str, *inputs: str, also: tuple[str, ...] = (), **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output, *also], **attributes))
        return output

    def linear(self, x: str, *weights: NDArray[Any]) -> str:
        weight = np.concatenate(weights).astype(np.float32)
        rows, columns = weight.shape
        blocks = np.pad(weight, ((0, 0), (0, -columns % BLOCK))).reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        packed = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        return self.add(
            "MatMulNBits", x, self.constant(packed), self.constant(scales),
            domain=FUSED, K=columns, N=rows, bits=8, block_size=BLOCK, accuracy_level=4,
        )  # fmt: skip


def build(config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> Any:
    """Inputs: `tokens`, `last` and `length` (positions, counting the cached ones), `keep` (minus the number
    of final positions that need logits), and each layer's cached `key` and `value`."""
    graph = Graph()
    heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
    width = config.get("head_dim") or config["hidden_size"] // heads
    theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
    angles = np.outer(np.arange(config["max_position_embeddings"]), theta ** (-np.arange(0, width, 2) / width))
    rotation = [graph.constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]

    def norm(x: str, name: str) -> str:
        scale = graph.constant(weights[f"{name}.weight"].astype(np.float32))
        return graph.add("SimplifiedLayerNormalization", x, scale, axis=-1, epsilon=config["rms_norm_eps"])

    def linear(x: str, *names: str) -> str:
        return graph.linear(x, *(weights[f"{name}.weight"] for name in names))

    embeddings = weights["model.embed_tokens.weight"]
    x = graph.add("Gather", graph.constant(embeddings.astype(np.float16)), "tokens")
    x = graph.add("Cast", x, to=TensorProto.FLOAT)
    cached = []
    for number in range(config["num_hidden_layers"]):
        layer, key, value = f"model.layers.{number}", f"key{number}", f"value{number}"
        cached += [key, value]
        mixed = linear(norm(x, f"{layer}.input_layernorm"), *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        mixed = graph.add(
            "GroupQueryAttention", mixed, "", "", key, value, "last", "length", *rotation,
            also=(f"new_{key}", f"new_{value}"), domain=FUSED, num_heads=heads, kv_num_heads=shared, do_rotary=1,
        )  # fmt: skip
        x = graph.add("Add", x, linear(mixed, f"{layer}.self_attn.o_proj"))
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate = graph.add("QuickGelu", linear(normed, f"{layer}.mlp.gate_proj"), domain=FUSED, alpha=1.0)  # SiLU
        inner = graph.add("Mul", gate, linear(normed, f"{layer}.mlp.up_proj"))
        x = graph.add("Add", x, linear(inner, f"{layer}.mlp.down_proj"))
    x = graph.add("Slice", x, "keep", graph.constant(np.array([2**31])), graph.constant(np.array([1])))
    logits = graph.linear(norm(x, "model.norm"), weights.get("lm_head.weight", embeddings))
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    declare, shape = helper.make_tensor_value_info, [1, shared, "context", width]
    inputs = [
        declare("tokens", TensorProto.INT64, [1, "new"]),
        declare("last", TensorProto.INT32, [1]),
        declare("length", TensorProto.INT32, []),
        declare("keep", TensorProto.INT64, [1]),
        *(declare(name, TensorProto.FLOAT, shape) for name in cached),
    ]
    outputs = [declare(name, TensorProto.FLOAT, None) for name in ("logits", *(f"new_{name}" for name in cached))]
    return helper.make_model(
        helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants),
        ir_version=10,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)],
    )


def main(folder: Path, target: Path) -> None:
    weights = {name: array for file in folder.glob("*.safetensors") for name, array in load_file(file).items()}
    model = build(json.loads((folder / "config.json").read_bytes()), weights)
    save_model(model, target, save_as_external_data=True, location="weights")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
