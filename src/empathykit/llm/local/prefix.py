"""Reads the start that a batch of prompts shares, usually the system message, only once."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from empathykit.llm.local.checkpoint import Tokens
from empathykit.llm.local.sharing import padded

_WORTH_SHARING = 16  # tokens


def shared_length(batch: Sequence[Sequence[int]]) -> int:
    """How many tokens all prompts begin with, leaving each at least one of its own."""
    columns = list(zip(*batch, strict=False))[:-1]
    return next((at for at, column in enumerate(columns) if len(set(column)) > 1), len(columns))


def cache_keyword(model: Any) -> str | None:
    """The name of the model's cache argument, if all of its layers have plain, full attention."""
    parameters = inspect.signature(model.forward).parameters
    keyword = "cache" if "cache" in parameters else "past_key_values"  # renamed in transformers 5
    has_window = "local" in getattr(model.config, "attention_layers", ())  # as GPT-Neo says it
    if model.config.is_encoder_decoder or has_window or {keyword, "position_ids"} - {*parameters}:
        return None
    kinds = {type(layer) for layer in DynamicCache(config=model.config).layers}
    return keyword if kinds == {DynamicLayer} else None


def with_shared_prefix(model: Any, batch: list[Tokens], keyword: str) -> dict[str, Any]:
    """Arguments for `generate`, with the shared start in the cache if that pays.

    The padding goes between the prefix and the rest. Only full attention is blind to that gap: a
    sliding window or a recurrent layer would count it.
    """
    length = shared_length(batch)
    if len(batch) < 2 or length < _WORTH_SHARING:
        return padded(batch, model.device, gap_at=0)
    cache = DynamicCache(config=model.config)
    prefix = torch.tensor([batch[0][:length]], device=model.device)
    model.base_model(input_ids=prefix, use_cache=True, **{keyword: cache})
    cache.batch_repeat_interleave(len(batch))
    return padded(batch, model.device, gap_at=length) | {keyword: cache}
