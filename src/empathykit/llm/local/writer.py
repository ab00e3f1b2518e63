"""Writes replies to a batch of prompts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from transformers import GenerationConfig

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import EMPTY, Reply
from empathykit.llm.local import sharing
from empathykit.llm.local.chat import Chat
from empathykit.llm.local.checkpoint import Checkpoint, Tokens
from empathykit.llm.local.prefix import cache_keyword, with_shared_prefix
from empathykit.llm.local.replies import Reader, UnknownMark
from empathykit.llm.spec import LOCAL_DEFAULTS, ModelSpec
from empathykit.llm.thinking import holds_notes, may_be_thinking

# What a checkpoint may not set: the kit's own settings, and those that would hide a cut-off reply.
_UNSET = (
    *("do_sample", "temperature", "top_p", "top_k", "max_length", "max_new_tokens", "max_time"),
    *("forced_eos_token_id", "num_return_sequences", "return_dict_in_generate"),
    "cache_implementation",
)
_ONLY_IN_SAMPLING = ("min_p", "top_h", "typical_p", "epsilon_cutoff", "eta_cutoff")
_NO_EFFECT_ON_TEXT = (
    *("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "use_cache"),
    *("transformers_version", "_from_model_config", "output_attentions", "output_hidden_states"),
)
_COUNT_PADDING = {"min_length", "no_repeat_ngram_size", "encoder_no_repeat_ngram_size"}

Inputs = Callable[[list[Tokens]], dict[str, Any]]


class Writer:
    def __init__(self, checkpoint: Checkpoint, spec: ModelSpec) -> None:
        self._checkpoint, self._model, self._spec = checkpoint, checkpoint.model, spec
        self.chat = Chat(checkpoint.tokenizer, spec.reasoning_effort)
        self._reader = Reader(checkpoint.tokenizer, self.chat.opening())
        self._refuse_unheeded_effort()
        self.limit = spec.max_tokens or int(LOCAL_DEFAULTS["max_tokens"])

        config, tokenizer = self._model.generation_config, checkpoint.tokenizer
        for key in _UNSET + (() if spec.temperature else _ONLY_IN_SAMPLING):
            setattr(config, key, None)
        self.added = _added_settings(config)
        ends = (
            config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
        )
        self._ends = [end for end in (*ends, tokenizer.eos_token_id) if end is not None]
        # Rows that have ended are filled with an end token, whatever ended them.
        config.eos_token_id, config.pad_token_id = self._ends or None, next(iter(self._ends), 0)

        self._plain: Inputs = partial(
            sharing.padded, device=self._model.device, gap_at=None if checkpoint.is_seq2seq else 0
        )
        self._together = self._fastest_way()
        self.can_batch = self._together is not None

    def replies(self, batch: list[Tokens], samples: Sequence[int]) -> list[Reply]:
        spec = self._spec
        sampling: dict[str, Any] = {"do_sample": bool(spec.temperature)}
        if spec.temperature:
            sampling |= {"temperature": spec.temperature, "top_p": spec.top_p or 1.0, "top_k": 0}
            # Seeded by the prompts too, or every batch would draw the same random numbers.
            torch.manual_seed(
                hash((spec.seed or 0, *map(tuple, batch), *filter(None, samples))) % 2**63
            )
        inputs = (self._together or self._plain)(batch)
        output = self._generate(inputs, **sampling, max_new_tokens=self.limit)
        skip = 1 if self._checkpoint.is_seq2seq else inputs["input_ids"].shape[1]
        return list(map(self._reply, batch, output[:, skip:].tolist()))

    def _generate(self, inputs: dict[str, Any], **options: Any) -> Any:
        if "stop_strings" in self.added:
            options["tokenizer"] = self._checkpoint.tokenizer
        return self._model.generate(**inputs, **options)

    def _reply(self, prompt: Tokens, row: Tokens) -> Reply:
        end = next((at for at, token in enumerate(row) if token in self._ends), len(row))
        is_cut, failure = end >= self.limit, None
        raw = self._reader.written(row[:end]).strip()
        try:
            text = self._reader.reply(prompt, row[:end])
        except UnknownMark as mark:
            text, failure = None, may_be_thinking(mark)
        if not text and not failure:
            failure = EMPTY
            if raw and is_cut:
                failure = "the token limit cut off the model's thinking: raise max_tokens"
        return Reply(
            text=text,
            raw=raw or None,
            failure=failure,
            has_thought=holds_notes(raw, text),
            finish_reason="length" if is_cut else "stop",
            usage=usage(len(prompt), min(end + 1, len(row))),
        )

    def _fastest_way(self) -> Inputs | None:
        """How to lay out a batch so that it changes no reply. None if there is no such way."""
        if _COUNT_PADDING & self.added.keys() and not self._checkpoint.is_seq2seq:
            return None
        ways = [self._plain]
        if (keyword := cache_keyword(self._model)) and "num_beams" not in self.added:
            ways.insert(0, partial(with_shared_prefix, self._model, keyword=keyword))
        prompts = sharing.trial_prompts(self._checkpoint.tokenizer)
        alone = [self._first_logits(self._plain, [prompt]) for prompt in prompts]
        for way in ways:
            read = partial(self._first_logits, way)
            if sharing.gives_the_same(read, prompts, alone, self._model.dtype):
                return way
        return None

    def _first_logits(self, way: Inputs, batch: list[Tokens]) -> Any:
        """Those of two steps, since the second uses the cache. Both write one given token."""
        token = batch[0][1]
        output = self._generate(
            way(batch),
            prefix_allowed_tokens_fn=lambda *_: [token],
            num_beams=1,
            max_new_tokens=2,
            output_logits=True,
            return_dict_in_generate=True,
        )
        return torch.stack(output.logits, dim=1)

    def _refuse_unheeded_effort(self) -> None:
        effort = self._spec.reasoning_effort
        is_thinking = self._reader.is_thinking(self.chat.sample(), [])
        if is_thinking if effort == "none" else effort and not self.chat.switches:
            raise EmpathyKitError(
                f'its chat template has no switch for reasoning_effort = "{effort}". Remove '
                "that setting, and leave room for the model's thinking in max_tokens."
            )


def _added_settings(config: Any) -> dict[str, Any]:
    """Those of the checkpoint's generation_config.json that shape the text."""
    known, usual = GenerationConfig().to_dict(), GenerationConfig._get_default_generation_params()
    return {
        key: value
        for key, value in config.to_diff_dict().items()
        if key in known and key not in _NO_EFFECT_ON_TEXT and value not in (None, usual.get(key))
    }


def usage(prompt: int, completion: int) -> dict[str, int]:
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
    }
