"""Trains the guard's adapter on the examples in `data/guards`: `python -m persona.guards.training FILE`.

The encoder's own weights stay as they are. What is learnt is a low-rank change to each of its linear layers (LoRA),
and a last layer that gives every token a score for each kind.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any

import py3langid
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from transformers import AutoModel, get_linear_schedule_with_warmup

from memory.folding import fold
from persona.guards.classifier import RUN_TOKENS
from persona.guards.kinds import Kind
from persona.models.download import download
from persona.models.embedding import BERT_FILES
from persona.models.pinned import GUARD_ENCODER
from persona.resources import lines

EPOCHS = 4
RANK = 16
LEARNING_RATE = 1.5e-3
BATCH_TOKENS = 900
SHARE_ALONE = 0.5
"""The other examples are run together with some in their language, as a sentence stands in a long message."""
SHARE_MIXED = 0.2
"""These are run together whatever their language."""
JOINTS = ("", "", "", ",", ".")

Example = tuple[str, list[bool]]
"""A text, and whether it is of each kind."""
Passage = tuple[list[int], list[list[bool]]]
"""Tokens, and the kinds of each."""


def read_examples() -> dict[str, list[Example]]:
    """By language. A file that is named after a kind holds that kind, and any other holds harmless messages."""
    found = defaultdict(list)
    for file in sorted(files("persona_data").joinpath("guards/examples").iterdir(), key=str):
        for text in lines(f"guards/examples/{file.name}"):
            found[py3langid.classify(text.lower())[0]].append((text, [file.name == f"{kind}.txt" for kind in Kind]))
    return found


def batches(examples: dict[str, list[Example]], tokenizer: Tokenizer, rng: Random) -> list[list[Passage]]:
    """Each example once. Passages of like length go together, so that little is spent on padding."""
    groups = defaultdict(list)
    for language, same in examples.items():
        for example in same:
            groups["any" if rng.random() < SHARE_MIXED else language].append(example)
    runs = (run for group in groups.values() for run in _runs(rng.sample(group, len(group)), rng))
    grouped: list[list[Passage]] = [[]]
    passages = [passage for run in runs if (passage := _passage(run, tokenizer, rng))[1]]
    for passage in sorted(passages, key=lambda passage: len(passage[0]) + 3 * rng.random()):
        if len(passage[0]) * (len(grouped[-1]) + 1) > BATCH_TOKENS:
            grouped.append([])
        grouped[-1].append(passage)
    return rng.sample(grouped, len(grouped))


def _runs(examples: list[Example], rng: Random) -> Iterator[list[Example]]:
    alone = int(SHARE_ALONE * len(examples))
    yield from ([example] for example in examples[:alone])
    rest = examples[alone:]
    while rest:
        size = rng.randint(2, 6)
        yield rest[:size]
        del rest[:size]


def _passage(run: Sequence[Example], tokenizer: Tokenizer, rng: Random) -> Passage:
    opening, closing = tokenizer.encode("").ids
    ids: list[int] = []
    kinds: list[list[bool]] = []
    for place, (text, labels) in enumerate(run):
        text = text.rstrip(".?") if rng.random() < 0.2 else text
        text = fold(text).replace("'", "") if rng.random() < 0.15 else text
        text += rng.choice(JOINTS) if place + 1 < len(run) and text[-1:].isalnum() else ""
        tokens = tokenizer.encode(text.lower(), add_special_tokens=False).ids
        ids += tokens
        kinds += [labels] * len(tokens)
    return [opening, *ids, closing], kinds


def add_adapter(encoder: Any) -> dict[str, torch.nn.Parameter]:
    """Its weights, named as `embedding_graph` expects them."""
    weights = {}
    for name, layer in encoder.encoder.named_modules(prefix="encoder"):
        if isinstance(layer, torch.nn.Linear):
            down = weights[f"{name}.down"] = torch.nn.Parameter(
                torch.randn(RANK, layer.in_features) / layer.in_features**0.5
            )
            up = weights[f"{name}.up"] = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))
            layer.register_forward_hook(lambda _, given, made, down=down, up=up: made + given[0] @ down.T @ up.T)
    weights["tagger.weight"] = torch.nn.Parameter(torch.zeros(len(Kind), encoder.config.hidden_size))
    weights["tagger.bias"] = torch.nn.Parameter(torch.full([len(Kind)], -2.5))
    return weights


def loss_of(scores: torch.Tensor, batch: Sequence[Passage]) -> torch.Tensor:
    """Each token should have its sentence's kinds, and so should the best run of tokens, by which the guard goes."""
    tokens = [row[1 : len(kinds) + 1] for row, (_, kinds) in zip(scores, batch, strict=True)]
    best = [row.unfold(0, min(RUN_TOKENS, len(row)), 1).mean(-1).amax(0) for row in tokens]
    wanted = [torch.tensor(kinds, dtype=torch.float) for _, kinds in batch]
    error = torch.nn.functional.binary_cross_entropy_with_logits
    return error(torch.cat(tokens), torch.cat(wanted)) + error(
        torch.stack(best), torch.stack([w.amax(0) for w in wanted])
    )


def train(target: Path) -> None:
    torch.manual_seed(0)
    folder, rng = download(GUARD_ENCODER, BERT_FILES), Random(0)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    encoder = AutoModel.from_pretrained(folder, dtype=torch.bfloat16, attn_implementation="eager")
    weights = add_adapter(encoder.requires_grad_(False))
    examples = read_examples()
    steps = [batch for _ in range(EPOCHS) for batch in batches(examples, tokenizer, rng)]
    optimizer = torch.optim.AdamW(weights.values(), LEARNING_RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(steps) // 25, len(steps))
    for step, batch in enumerate(steps):
        padding = encoder.config.pad_token_id
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in batch], True, padding)
        with torch.autocast("cpu"):
            states = encoder(ids, attention_mask=ids != padding).last_hidden_state
        loss = loss_of(states.float() @ weights["tagger.weight"].T + weights["tagger.bias"], batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 50 == 0:
            print(f"step {step} of {len(steps)}, loss {loss.item():.4f}", file=sys.stderr)
    save_file({name: weight.detach().half() for name, weight in weights.items()}, target)


if __name__ == "__main__":
    train(Path(sys.argv[1]))
