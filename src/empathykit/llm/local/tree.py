"""Next-token logits for many prompts, reading whatever they share only once.

Judge prompts form a tree: all begin with the instructions, and several go on with one dialogue.
The trunk is cached for the whole run. The branches go through the model as one sequence with no
padding, under a mask that lets each token see only those before it in its own prompt.
"""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache

from empathykit.llm.local.checkpoint import Tokens
from empathykit.llm.local.prefix import shared_length

# Times the batch size: the new tokens in one pass. Attention costs their square, and a CPU is
# kept busy by few.
_TOKENS_ON_CPU, _TOKENS_ON_GPU = 12, 96
_MOST_TOKENS = 3072


class Tree:
    def __init__(self, model: Any, keyword: str, longest: int) -> None:
        """One pass holds at most `longest` tokens, with the trunk."""
        self._model, self._keyword, self._longest = model, keyword, longest
        self._shared: Tokens = []  # what the prompts begin with
        self._trunk: Tokens = []  # what the cache holds
        self._cache = DynamicCache(config=model.config)

    def expect(self, prompts: Sequence[Tokens]) -> None:
        self._shared = prompts[0][: shared_length(prompts)]

    def logits(self, prompts: Sequence[Tokens], size: int) -> Any:
        """A row for each of the first prompts, as many as one pass holds. All were expected."""
        self._grow(self._shared)
        each = _TOKENS_ON_CPU if self._model.device.type == "cpu" else _TOKENS_ON_GPU
        nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> its place in the sequence
        ends: list[int] = []
        for prompt in prompts:
            is_full = len(nodes) >= min(size * each, _MOST_TOKENS)
            if ends and (is_full or len(nodes) + len(prompt) > self._longest):
                break
            node = -1
            for token in prompt[len(self._trunk) :]:
                node = nodes.setdefault((node, token), len(nodes))
            ends.append(node)
        return self._read(list(nodes), ends)

    def _grow(self, trunk: Tokens) -> None:
        if trunk != self._trunk:
            self._trunk, self._cache = [], DynamicCache(config=self._model.config)
            if trunk:
                ids = torch.tensor([trunk], device=self._model.device)
                self._model.base_model(
                    input_ids=ids, use_cache=True, **{self._keyword: self._cache}
                )
            self._trunk = trunk

    def _read(self, nodes: list[tuple[int, int]], ends: list[int]) -> Any:
        model, trunk = self._model, len(self._trunk)
        sees = torch.zeros(len(nodes), trunk + len(nodes), dtype=torch.bool)
        sees[:, :trunk] = True
        for at, (parent, _) in enumerate(nodes):
            if parent >= 0:
                sees[at] = sees[parent]
            sees[at, trunk + at] = True
        mask = torch.zeros(sees.shape, dtype=model.dtype)
        mask.masked_fill_(~sees, torch.finfo(model.dtype).min)
        inputs = {
            "input_ids": torch.tensor([[token for _, token in nodes]]),
            "position_ids": sees.sum(1)[None] - 1,
            "attention_mask": mask[None, None],
        }
        cache = {self._keyword: self._cache} if trunk else {}
        try:
            on_device = {name: tensor.to(model.device) for name, tensor in inputs.items()}
            # A list, since the last layer may be on another GPU than the first.
            return model(**on_device, **cache, logits_to_keep=ends, use_cache=bool(trunk)).logits[0]
        except BaseException:
            self._trunk, self._cache = [], DynamicCache(config=model.config)
            raise
        finally:
            if self._trunk:  # the pass has added the branches to the cache
                self._cache.crop(-len(nodes))
