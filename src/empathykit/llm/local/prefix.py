"""Reads the start that a batch of prompts shares, usually the system message, only once."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

_WORTH_SHARING = 16  # tokens


def shared_length(batch: Sequence[Sequence[int]]) -> int:
    """How many tokens all prompts begin with, leaving each at least one of its own."""
    columns = list(zip(*batch, strict=False))[:-1]
    return next((at for at, column in enumerate(columns) if len(set(column)) > 1), len(columns))


def cache_keyword(model: Any) -> str | None:
    """The name of the model's cache argument, if all of its layers have plain, full attention."""
    parameters = inspect.signature(model.forward).parameters
    keyword = "cache" if "cache" in parameters else "past_key_values"  # renamed in transformers 5
    is_plain = {type(layer) for layer in DynamicCache(config=model.config).layers} == {DynamicLayer}
    return keyword if is_plain and {keyword, "position_ids"} <= parameters.keys() else None


def with_shared_prefix(model: Any, batch: list[list[int]], pad: int) -> dict[str, Any] | None:
    """Arguments for `generate`, or None if sharing would not pay or would change the result.

    The padding goes between the prefix and the rest. Only full attention is blind to that gap: a
    sliding window or a recurrent layer would count it.
    """
    length = shared_length(batch)
    if len(batch) < 2 or length < _WORTH_SHARING or not (keyword := cache_keyword(model)):
        return None

    cache = DynamicCache(config=model.config)
    prefix = torch.tensor([batch[0][:length]], device=model.device)
    model.base_model(input_ids=prefix, use_cache=True, **{keyword: cache})
    cache.batch_repeat_interleave(len(batch))
    width = max(map(len, batch))
    ids = [row[:length] + [pad] * (width - len(row)) + row[length:] for row in batch]
    mask = [[1] * length + [0] * (width - len(row)) + [1] * (len(row) - length) for row in batch]
    return {
        "input_ids": torch.tensor(ids, device=model.device),
        "attention_mask": torch.tensor(mask, device=model.device),
        keyword: cache,
    }
