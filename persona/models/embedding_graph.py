"""Turns a BERT's safetensors into an 8-bit ONNX model, without torch: `python -m ... FOLDER TARGET [ADAPTER]`.

The graph is written in onnxruntime's fused operators, which an export through torch does not reach.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors.numpy import load_file

# Seven bits, since processors without VNNI overflow when they add up products of eight.
LARGEST_WEIGHT = 63
FUSED = ("QAttention", "DynamicQuantizeMatMul", "SkipLayerNormalization", "BiasGelu")


class _Graph:
    def __init__(self, folder: Path, adapter: Path | None) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = {name.removeprefix("bert."): w for name, w in load_file(folder / "model.safetensors").items()}
        self.weights |= load_file(adapter) if adapter else {}
        if self.config["model_type"] == "xlm-roberta":  # Its positions start after the padding token's number.
            positions = "embeddings.position_embeddings.weight"
            self.weights[positions] = self.weights[positions][self.config["pad_token_id"] + 1 :]
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """Add a node whose inputs are names or arrays. Returns the name of its output, or a list of several."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        made = [f"node{len(self.nodes)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if operator in FUSED else ""
        self.nodes.append(helper.make_node(operator, names, made, domain=domain, **attributes))
        return made if outputs > 1 else made[0]

    def constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def layer(self, name: str) -> tuple[Any, Any]:
        """Its weight, with the adapter's low-rank change if it has one, and its bias."""
        weight, bias, up, down = (self.weights.get(f"{name}.{part}") for part in ("weight", "bias", "up", "down"))
        change = 0 if up is None else np.asarray(up, np.float32) @ np.asarray(down, np.float32)
        return np.asarray(weight, np.float32) + change, np.asarray(bias, np.float32)

    def dense(self, hidden: str, name: str, *, bias: bool = True) -> Any:
        weight, offset = self.layer(name)
        rounded, scales = _quantize(weight, LARGEST_WEIGHT)
        return self.add("DynamicQuantizeMatMul", hidden, rounded.T, scales, "", offset if bias else "")

    def embeddings(self) -> Any:
        words, scales = _quantize(self.weights["embeddings.word_embeddings.weight"], 127)
        rows = self.add("Cast", self.add("Gather", words, "ids"), to=TensorProto.FLOAT)
        rows = self.add("Mul", rows, self.add("Gather", scales[:, None], "ids"))
        places = [
            self.add("Gather", self.weights[f"embeddings.{table}_embeddings.weight"].astype(np.float32), given)
            for table, given in (("position", "positions"), ("token_type", "types"))
        ]
        return self.normalize(rows, self.add("Add", *places), "embeddings.LayerNorm")

    def normalize(self, hidden: str, skipped: str, name: str) -> Any:
        epsilon = self.config["layer_norm_eps"]
        return self.add("SkipLayerNormalization", hidden, skipped, *self.layer(name), epsilon=epsilon)

    def block(self, hidden: str, name: str) -> Any:
        weights, biases = zip(
            *(self.layer(f"{name}.attention.self.{part}") for part in ("query", "key", "value")), strict=True
        )
        rounded, scales = _quantize(np.concatenate(weights), LARGEST_WEIGHT)
        values, scale, zero = self.add("DynamicQuantizeLinear", hidden, outputs=3)
        inputs = (values, rounded.T, np.concatenate(biases), scale, scales, "lengths", zero)
        attended = self.add("QAttention", *inputs, num_heads=self.config["num_attention_heads"])
        attended = self.dense(attended, f"{name}.attention.output.dense")
        hidden = self.normalize(attended, hidden, f"{name}.attention.output.LayerNorm")
        wide = self.dense(hidden, f"{name}.intermediate.dense", bias=False)
        wide = self.add("BiasGelu", wide, self.layer(f"{name}.intermediate.dense")[1])
        return self.normalize(self.dense(wide, f"{name}.output.dense"), hidden, f"{name}.output.LayerNorm")

    def classify(self, hidden: str) -> Any:
        first = self.add("Gather", hidden, np.int64(0), axis=1)
        pooled = self.add("Tanh", self.add("Gemm", first, *self.layer("pooler.dense"), transB=1))
        return self.add("Gemm", pooled, *self.layer("classifier"), transB=1)


def _quantize(weight: Any, largest: int) -> tuple[Any, Any]:
    """Whole numbers, and the scale of each row."""
    scales = (np.abs(weight).max(axis=1).astype(np.float32) / largest).clip(1e-12)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def convert(folder: Path, target: Path, adapter: Path | None = None) -> None:
    """The model gives each token's state or, if it has a tagger or a classifier, each token's or text's logits."""
    graph = _Graph(folder, adapter)
    hidden = graph.embeddings()
    for number in range(graph.config["num_hidden_layers"]):
        hidden = graph.block(hidden, f"encoder.layer.{number}")
    if "classifier.weight" in graph.weights:
        hidden = graph.classify(hidden)
    if "tagger.weight" in graph.weights:
        weight, bias = graph.layer("tagger")
        hidden = graph.add("Add", graph.add("MatMul", hidden, weight.T), bias)
    shapes = {name: ["texts", "tokens"] for name in ("ids", "positions", "types")} | {"lengths": ["texts"]}
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, shape) for name, shape in shapes.items()]
    output = helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    # A file of their own is mapped, so that only the words in use take memory, of a vocabulary of up to 250,000.
    save_model(model, target / "model.onnx", save_as_external_data=True, location="words", size_threshold=10**7)


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
