"""A transformers model on this machine, causal or encoder-decoder, run in batches."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import EMPTY, Deliver, Prompt, Reply, without_thinking
from empathykit.llm.local.cpu import pack_weights
from empathykit.llm.local.prefix import with_shared_prefix
from empathykit.llm.local.tree import Tokens, Tree
from empathykit.llm.spec import LOCAL_DEFAULTS, ModelSpec
from empathykit.progress import say

# Prompts are sorted by length within this many batches: little padding, and yet a run that
# stops early has done the first prompts, not the shortest.
_BATCHES_PER_WINDOW = 16


class LocalModel:
    def __init__(self, spec: ModelSpec, on_cpu: Any = torch.float32) -> None:
        self._spec = spec
        name = spec.model_name
        say(f"Loading {name} (the first use downloads it)...")
        transformers.logging.set_verbosity_error()
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()
        on_gpu = torch.cuda.is_available()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self._seq2seq = bool(config.is_encoder_decoder)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            kind = "AutoModelForSeq2SeqLM" if self._seq2seq else "AutoModelForCausalLM"
            # On most CPUs a checkpoint's own bfloat16 is several times slower than float32.
            self._model = getattr(transformers, kind).from_pretrained(
                name, dtype="auto" if on_gpu else on_cpu
            )
        except (OSError, ValueError) as error:
            raise EmpathyKitError(
                f"'{name}' could not be loaded: {str(error).strip().splitlines()[0]} "
                "Give a text model's name on huggingface.co, or the path of its folder."
            ) from None
        self._model.to("cuda" if on_gpu else "cpu").eval()
        if not on_gpu:
            pack_weights(self._model)
        self._tokenizer.padding_side = "right" if self._seq2seq else "left"
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token
        self._name = _with_revision(name)
        self._context = (
            getattr(config.get_text_config(), "max_position_embeddings", None)
            or self._tokenizer.model_max_length
        )
        added = self._tokenizer.added_tokens_decoder.values()
        specials = {token.content for token in added if token.special}
        self._specials = re.compile("|".join(map(re.escape, specials)) or r"(?!)")

    def write(
        self, prompts: Sequence[Prompt], deliver: Deliver, schema: dict[str, Any] | None = None
    ) -> None:
        limit = self._spec.max_tokens or int(LOCAL_DEFAULTS["max_tokens"])
        room = self._context - (0 if self._seq2seq else limit)
        with torch.inference_mode():
            for window in self._windows(prompts, room, deliver):
                for batch in self._batches(window):
                    samples = [prompts[at].sample for at in batch]
                    replies = self._generate([window[at] for at in batch], limit, samples)
                    deliver(list(zip(batch, replies, strict=True)))

    def choose(
        self,
        prompts: Sequence[Prompt],
        labels: Sequence[str],
        deliver: Deliver,
        reasons: bool = False,
    ) -> None:
        label_tokens = self._first_tokens(labels)
        with torch.inference_mode():
            for window in self._windows(prompts, self._context, deliver):
                for batch, logits in self._next_logits(window):
                    replies = self._score([window[at] for at in batch], logits, label_tokens)
                    deliver(list(zip(batch, replies, strict=True)))

    def _windows(
        self, prompts: Sequence[Prompt], room: int, deliver: Deliver
    ) -> Iterator[dict[int, Tokens]]:
        """The tokens of a stretch of prompts, by position. One that is too long is never cut."""
        size = (self._spec.batch_size or 16) * _BATCHES_PER_WINDOW
        fix = "lower max_tokens, " if room < self._context else ""
        too_long = Reply(
            failure=f"the prompt is over the {max(room, 0):,} tokens that the model can take: "
            f"{fix}use a shorter template, or choose a model with a longer context"
        )
        for start in range(0, len(prompts), size):
            encoded = dict(enumerate(map(self._encode, prompts[start : start + size]), start))
            if refused := [(at, too_long) for at in encoded if len(encoded[at]) > room]:
                deliver(refused)
            if window := {at: tokens for at, tokens in encoded.items() if len(tokens) <= room}:
                yield window

    def _batches(self, window: dict[int, Tokens]) -> list[list[int]]:
        order, size = sorted(window, key=lambda at: len(window[at])), (self._spec.batch_size or 16)
        return [order[first : first + size] for first in range(0, len(order), size)]

    @cached_property
    def _tree(self) -> Tree | None:
        return None if self._seq2seq else Tree.of(self._model)

    def _next_logits(self, window: dict[int, Tokens]) -> Iterator[tuple[list[int], Any]]:
        if self._tree:
            order = sorted(window, key=window.__getitem__)  # neighbours share the most
            for run, logits in self._tree.logits(
                [window[at] for at in order], (self._spec.batch_size or 16)
            ):
                yield [order[at] for at in run], logits
            return
        for batch in self._batches(window):
            inputs = self._pad([window[at] for at in batch])
            if self._seq2seq:
                start = self._model.generation_config.decoder_start_token_id
                options = {"decoder_input_ids": torch.full_like(inputs["input_ids"][:, :1], start)}
            else:
                positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)  # past padding
                options = {"position_ids": positions, "logits_to_keep": 1}
            yield batch, self._model(**inputs, **options, use_cache=False).logits[:, -1]

    def _encode(self, prompt: Prompt) -> Tokens:
        # A space keeps text such as "</s>" or "<|im_end|>" from becoming the control token.
        messages = [
            m | {"content": self._specials.sub(lambda s: f"{s[0][0]} {s[0][1:]}", m["content"])}
            for m in prompt.messages
        ]
        tokenizer = self._tokenizer
        if not tokenizer.chat_template:
            return list(tokenizer.encode("\n\n".join(m["content"] for m in messages)))
        text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return list(tokenizer.encode(text, add_special_tokens=False))

    def _pad(self, batch: list[Tokens]) -> Any:
        padded = self._tokenizer.pad({"input_ids": batch}, return_tensors="pt")
        return padded.to(self._model.device)

    def _generate(self, batch: list[Tokens], limit: int, samples: list[int]) -> list[Reply]:
        spec = self._spec
        sampling: dict[str, Any] = {"do_sample": bool(spec.temperature)}
        if spec.temperature:
            sampling |= {"temperature": spec.temperature, "top_p": spec.top_p or 1.0, "top_k": 0}
            # Seeded by the prompts too, or every batch would draw the same random numbers.
            torch.manual_seed(
                hash((spec.seed or 0, *map(tuple, batch), *filter(None, samples))) % 2**63
            )
        pad = self._tokenizer.pad_token_id
        inputs = None if self._seq2seq else with_shared_prefix(self._model, batch, pad)
        inputs = inputs or self._pad(batch)
        output = self._model.generate(**inputs, **sampling, max_new_tokens=limit, pad_token_id=pad)
        ends = self._model.generation_config.eos_token_id
        ends = set(ends) if isinstance(ends, list) else {ends}
        skip = 1 if self._seq2seq else inputs["input_ids"].shape[1]

        replies = []
        for prompt, row in zip(batch, output[:, skip:].tolist(), strict=True):
            end = next((at for at, token in enumerate(row) if token in ends), None)
            raw = self._tokenizer.decode(row[:end], skip_special_tokens=True).strip()
            text = without_thinking(raw)
            replies.append(
                Reply(
                    text=text,
                    raw=raw or None,
                    failure=None if text else EMPTY,
                    model=self._name,
                    finish_reason="length" if end is None else "stop",
                    usage=_usage(len(prompt), len(row) if end is None else end + 1),
                )
            )
        return replies

    def _first_tokens(self, labels: Sequence[str]) -> list[Tokens]:
        """For each label, the tokens that can begin it: with a space before it, and without."""
        tokenizer = self._tokenizer
        starts = []
        for label in labels:
            spellings = (
                tokenizer.encode(s, add_special_tokens=False) for s in (label, f" {label}")
            )
            firsts = {tokens[0] for tokens in spellings if tokens[0] != tokenizer.unk_token_id}
            starts.append(sorted(t for t in firsts if tokenizer.decode([t]).strip()))
        every = [token for tokens in starts for token in tokens]
        if not all(starts) or len(set(every)) < len(every):
            raise EmpathyKitError(
                "a local judge is scored on the first token of each label, and this model does "
                f"not start {', '.join(labels)} with a different token each. Use labels that "
                "begin with different words, or judge through an endpoint."
            )
        return starts

    def _score(self, batch: list[Tokens], logits: Any, label_tokens: list[Tokens]) -> list[Reply]:
        logs = logits.float().log_softmax(-1)
        by_label = torch.stack([logs[:, tokens].logsumexp(-1) for tokens in label_tokens], dim=1)
        return [
            Reply(
                model=self._name,
                usage=_usage(len(prompt), 1),
                choice=int(row.argmax()),
                probabilities=tuple(round(share, 6) for share in row.softmax(-1).tolist()),
                label_mass=round(float(row.logsumexp(-1).exp()), 6),
            )
            if row.isfinite().all()
            else Reply(model=self._name, failure="the model's probabilities were not numbers")
            for prompt, row in zip(batch, by_label, strict=True)
        ]


def _with_revision(name: str) -> str:
    """A hub model's name with the commit that was loaded, which names its folder in the cache."""
    cached = None if Path(name).exists() else try_to_load_from_cache(name, "config.json")
    return f"{name}@{Path(cached).parent.name}" if isinstance(cached, str) else name


def _usage(prompt: int, completion: int) -> dict[str, int]:
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
    }
