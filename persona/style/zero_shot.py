"""Zero-shot labelling with an MNLI model: a label fits a passage as far as the passage entails its hypothesis."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from persona.errors import ModelError
from persona.models.download import download
from persona.models.local.transformers_model import best_device
from styler.lexicon import table


def shares(
    entailment: "Entailment",
    passages: Sequence[str],
    examples: Sequence[str],
    questions: Sequence[Mapping[str, str]],
    progress: Callable[[int, int], None] | None,
) -> list[dict[str, float]]:
    """For each question, which maps labels to hypotheses, the labels' shares of the passages, largest first.

    Each hypothesis is scored against its mean over `examples`, which takes out the model's liking for its wording.
    """
    hypotheses = tuple(hypothesis for question in questions for hypothesis in question.values())
    rows = []
    for text in (*examples, *passages):
        rows.append(entailment.scores(text, hypotheses))
        if progress:
            progress(len(rows), len(examples) + len(passages))
    scores = torch.stack(rows[len(examples) :]) - torch.stack(rows[: len(examples)]).mean(0)
    found = []
    for question, part in zip(questions, scores.split([len(question) for question in questions], dim=1), strict=True):
        priors = torch.tensor([table("tone")["priors"].get(label, 1.0) for label in question]).log()
        pairs = zip(question, (part + priors).softmax(1).mean(0).tolist(), strict=True)
        found.append({label: round(share, 4) for label, share in sorted(pairs, key=lambda pair: -pair[1])})
    return found


class Entailment:
    def __init__(self, name: str) -> None:
        folder = download(name)
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            model = AutoModelForSequenceClassification.from_pretrained(folder).eval()
            labels = {label.lower(): index for label, index in model.config.label2id.items()}
            self._yes, self._no = labels["entailment"], labels["contradiction"]
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(
                f"{name} is no MNLI model that transformers can load: correct the setting tone_model."
            ) from error
        self.scores = cache(self._scores)
        self._model = model.cuda() if best_device() == "cuda" else _quantized(model)

    def _scores(self, text: str, hypotheses: tuple[str, ...]) -> Any:
        """The log-odds that the text entails each hypothesis."""
        # A message may hold the model's own end-of-text mark, which must stay plain text.
        texts = [text.replace("<", "< ")] * len(hypotheses)
        batch = self._tokenizer(
            texts, list(hypotheses), return_tensors="pt", padding=True, truncation="only_first", max_length=128
        )
        with torch.inference_mode():
            logits = self._model(**batch.to(self._model.device)).logits.cpu()
        return logits[:, self._yes] - logits[:, self._no]


def _quantized(model: Any) -> Any:
    """Eight-bit weights nearly halve the time on a CPU. The layers whose inputs have outliers are left as they are."""
    if torch.backends.quantized.engine == "none":
        return model
    linear = (name for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear))
    with warnings.catch_warnings(action="ignore"):
        chosen = {name for name in linear if not name.endswith("fc2") and "head" not in name}
        return torch.ao.quantization.quantize_dynamic(model, chosen, dtype=torch.qint8, inplace=True)
