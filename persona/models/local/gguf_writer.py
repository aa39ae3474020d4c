"""Writes a Llama-shaped Hugging Face model as a quantized GGUF file: `python -m ...gguf_writer FOLDER TARGET`.

llama.cpp's makers publish no converter for pip, and this one needs neither torch nor more memory than one tensor.
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  It teaches NumPy, and so safetensors, bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from persona.models.local.architectures import ARCHITECTURES, chat_template, pre_tokenizer, read_json

FOUR_BITS_FROM = 10**9
"""Parameters. A smaller model loses too much in four bits, and is quick enough in eight."""
ROWS_AT_ONCE = 4096


def write(folder: Path, target: Path) -> None:
    config = read_json(folder / "config.json")
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, architecture.name, use_temp_file=False)
    _describe_shape(writer, config)
    _describe_tokenizer(writer, folder, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.name.upper()], config["num_hidden_layers"])
    shapes = {name: file.get_slice(name).get_shape() for name, file in _tensors(folder)}
    large = sum(map(math.prod, shapes.values())) >= FOUR_BITS_FROM
    kinds = {name: _precision(name, shape, large=large) for name, shape in shapes.items()}
    for name, kind in kinds.items():
        size = gguf.quant_shape_to_byte_shape(shapes[name], kind)
        known_as = names.get_name(name, (".weight", ".bias")) or sys.exit(f"llama.cpp has no tensor like {name}")
        writer.add_tensor_info(known_as, size, np.dtype(np.uint8), math.prod(size), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    heads = {"q_proj": config["num_attention_heads"], "k_proj": _key_heads(config)} if architecture.permutes else {}
    for name, file in _tensors(folder):
        weights = file.get_tensor(name)
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, transformers two halves.
            weights = weights.reshape(count, 2, -1, *weights.shape[1:]).swapaxes(1, 2).reshape(weights.shape)
        writer.write_tensor_data(_quantized(weights, kinds[name]))
    writer.close()


def _tensors(folder: Path) -> Iterator[tuple[str, Any]]:
    for path in sorted(folder.glob("model*.safetensors")):
        with safe_open(path, "numpy") as file:
            yield from ((name, file) for name in file.keys() if not name.endswith("inv_freq"))  # noqa: SIM118


def _precision(name: str, shape: list[int], *, large: bool) -> gguf.GGMLQuantizationType:
    if len(shape) == 1 or shape[-1] % 32:
        return gguf.GGMLQuantizationType.F32
    # The values' projection is small, and it and the vocabulary suffer most from rounding.
    rough = large and ".layers." in name and "v_proj" not in name
    return gguf.GGMLQuantizationType.Q4_0 if rough else gguf.GGMLQuantizationType.Q8_0


def _quantized(weights: NDArray[Any], kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    parts = (weights[at : at + ROWS_AT_ONCE].astype(np.float32) for at in range(0, len(weights), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(part, kind) for part in parts])


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _describe_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    vocabulary = gguf.SpecialVocab(folder, load_merges=True, n_vocab=len(tokens))
    vocabulary.chat_template = chat_template(folder)
    vocabulary.add_to_gguf(writer, quiet=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2], "model.gguf"))
