"""Builds an ONNX graph whose matrices are rounded to a few bits.

Weights and activations are both scaled in small blocks. One scale for a whole tensor would be ruined
by the few huge activations that language models have.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model  # Also teaches NumPy about bfloat16.
from safetensors import safe_open

FUSED = "com.microsoft"

Inputs = Mapping[str, tuple[int, Sequence[int | str]]]
"""Each one's name, element type and shape."""


class Graph:
    def __init__(self, folder: Path, bits: int = 8) -> None:
        self._files = list(folder.glob("*.safetensors"))
        self._bits = bits
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weight(self, *names: str) -> NDArray[np.float32]:
        """The first of `names` that the model has. Each is read when needed, so that few are in memory at once."""
        for name in names:
            for path in self._files:
                with safe_open(path, "numpy") as file:
                    if f"{name}.weight" in file.keys():  # noqa: SIM118
                        return np.asarray(file.get_tensor(f"{name}.weight"), np.float32)
        raise ValueError(f"it has no weights for {names[0]}")

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, operator: str, *inputs: str, also: tuple[str, ...] = (), **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output, *also], **attributes))
        return output

    def name(self, value: str, name: str) -> str:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        return name

    def embed(self, tokens: str, name: str) -> str:
        rows = self.add("Gather", self.constant(self.weight(name).astype(np.float16)), tokens)
        return self.add("Cast", rows, to=TensorProto.FLOAT)

    def norm(self, x: str, name: str, epsilon: float) -> str:
        return self.add("SimplifiedLayerNormalization", x, self.constant(self.weight(name)), axis=-1, epsilon=epsilon)

    def linear(self, x: str, *names: str) -> str:
        return self.multiply(x, np.concatenate([self.weight(name) for name in names]))

    def multiply(self, x: str, weight: NDArray[np.float32]) -> str:
        (rows, columns), block, middle = weight.shape, 8 * self._bits, 2 ** (self._bits - 1)
        blocks = np.pad(weight, ((0, 0), (0, -columns % block))).reshape(rows, -1, block)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / (middle - 1)
        packed = (np.rint(blocks / scales[..., None]) + middle).astype(np.uint8)
        if self._bits == 4:
            packed = packed[..., ::2] | packed[..., 1::2] << 4
        return self.add(
            "MatMulNBits", x, self.constant(packed), self.constant(scales),
            domain=FUSED, K=columns, N=rows, bits=self._bits, block_size=block, accuracy_level=4,
        )  # fmt: skip

    def last(self, x: str, start: str) -> str:
        """The positions from `start` on."""
        return self.add("Slice", x, start, self.constant(np.array([2**31])), self.constant(np.array([1])))

    def save(self, path: Path, inputs: Inputs, outputs: Sequence[str]) -> None:
        declare = helper.make_tensor_value_info
        taken = [declare(name, kind, shape) for name, (kind, shape) in inputs.items()]
        given = [declare(name, TensorProto.FLOAT, None) for name in outputs]
        model = helper.make_model(
            helper.make_graph(self._nodes, path.stem, taken, given, self._constants),
            ir_version=10,
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)],
        )
        save_model(model, path, save_as_external_data=True, location=f"{path.stem}.weights")
