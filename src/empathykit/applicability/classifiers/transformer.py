"""A transformer with a two-label head. Weights are read from safetensors, never from a pickle."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from empathykit.applicability.classifiers.examples import share_known
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE
from empathykit.errors import EmpathyKitError
from empathykit.progress import say
from empathykit.stats.arrays import Floats

MAX_TOKENS = 512
# Memory grows with the square of the length: eight queries of 512 tokens take over 8 GB to train.
_TOKENS_AT_ONCE = 1024
_PAD_TO = 8  # few distinct shapes, since a CPU compiles and keeps kernels for each
Tokens = list[int]


def fast_precision() -> str:
    """bfloat16 where the processor has it, which halves the time; elsewhere it is far slower."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bfloat16" if native else "float32"


class Transformer:
    def __init__(self, name: str | Path) -> None:
        transformers.logging.set_verbosity_error()
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            self.network = transformers.AutoModelForSequenceClassification.from_pretrained(
                name,
                id2label={0: NOT_APPLICABLE, 1: APPLICABLE},
                label2id={NOT_APPLICABLE: 0, APPLICABLE: 1},
                ignore_mismatched_sizes=True,  # a base that has a head for other labels
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
                # On a CPU the fused kernel is a third slower to train.
                attn_implementation="eager" if self.device == "cpu" else None,
            ).to(self.device)
        except (OSError, ValueError, SafetensorError) as error:
            raise EmpathyKitError(
                f"'{name}' could not be loaded: {str(error).strip().splitlines()[0]} Give a text "
                "encoder with safetensors weights: its name on huggingface.co, or its folder."
            ) from None
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        self.network.config.pad_token_id = self.tokenizer.pad_token_id
        positions = getattr(self.network.config, "max_position_embeddings", None) or MAX_TOKENS
        # RoBERTa keeps two positions for itself, and its tokenizer may not say so.
        stated = self.tokenizer.model_max_length
        self.limit: int = min(MAX_TOKENS, stated if stated <= positions else positions - 2)

    @classmethod
    def saved(cls, folder: Path) -> "Transformer":
        """A missing folder must not be taken for a name on the hub."""
        if not (folder / "config.json").is_file():
            raise EmpathyKitError(f"{folder} has lost its files. Copy the whole model, or retrain.")
        return cls(folder)

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        encoded = self.tokenizer(
            list(texts), truncation=True, max_length=self.limit, split_special_tokens=True
        )["input_ids"]
        if cut := sum(len(tokens) == self.limit for tokens in encoded):
            say(f"{cut:,} of {len(texts):,} queries are cut to their first {self.limit} tokens.")
        return list(encoded)

    def shares_known(self, texts: Sequence[str]) -> Floats:
        """A tokenizer can spell anything, so a known word is one that has a token of its own."""

        @cache
        def is_known(word: str) -> bool:
            forms = [f" {word}", f" {word.lower()}"]
            encoded = self.tokenizer(forms, add_special_tokens=False)["input_ids"]
            return any(len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id for ids in encoded)

        return np.array([share_known(text, is_known) for text in texts])

    def pieces(self, encoded: list[Tokens], chosen: Iterable[int]) -> Iterator[list[int]]:
        """The chosen queries by length, in groups that are small enough for one pass."""
        room = _TOKENS_AT_ONCE * (1 if self.device == "cpu" else 4)
        piece: list[int] = []
        for at in sorted(chosen, key=lambda at: len(encoded[at])):
            if piece and (len(piece) + 1) * len(encoded[at]) > room:
                yield piece
                piece = []
            piece.append(at)
        yield piece

    def logits(self, batch: list[Tokens]) -> Any:
        width = min(-(-max(map(len, batch)) // _PAD_TO) * _PAD_TO, self.limit)
        padded = self.tokenizer.pad(
            {"input_ids": batch}, padding="max_length", max_length=width, return_tensors="pt"
        )
        return self.network(**padded.to(self.device)).logits.float()

    def autocast(self, precision: str) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = torch.autocast(
            self.device, torch.bfloat16, enabled=precision == "bfloat16"
        )
        return context

    def score(self, encoded: list[Tokens], advance: Callable[[int], None] | None = None) -> Floats:
        """The probability of Applicable. In float32, whatever the precision of training."""
        self.network.eval()
        found = np.empty(len(encoded))
        for batch in self.pieces(encoded, range(len(encoded))):
            with torch.inference_mode():
                logits = self.logits([encoded[at] for at in batch])
            found[batch] = logits.softmax(-1)[:, 1].cpu().numpy()
            if advance:
                advance(len(batch))
        return found

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
