"""Next-token logits for many prompts, reading whatever they share only once.

Judge prompts form a tree: all begin with the instructions, and several go on with one dialogue.
The trunk is cached for the whole run. The branches go through the model as one sequence with no
padding, under a mask that lets each token see only those before it in its own prompt.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from empathykit.llm.local.prefix import cache_keyword, shared_length

Tokens = list[int]

# Times the batch size: the new tokens in one pass. Attention costs their square, and a CPU is
# kept busy by few.
_TOKENS_ON_CPU, _TOKENS_ON_GPU = 12, 96


class Tree:
    def __init__(self, model: Any, keyword: str) -> None:
        self._model, self._keyword = model, keyword
        self._trunk: Tokens = []
        self._cache = DynamicCache(config=model.config)

    @classmethod
    def of(cls, model: Any) -> "Tree | None":
        """None for a model that would give other results this way, as one with ALiBi does."""
        keyword = cache_keyword(model)
        if keyword is None or "local" in getattr(model.config, "attention_layers", ()):
            return None
        prompts = [[5, 6, 7, 8, 9, 10], [5, 6, 11, 12], [5, 6, 7, 13]]
        try:
            together = next(cls(model, keyword).logits(prompts, len(prompts)))[1].float()
        except (RuntimeError, TypeError, ValueError, IndexError):
            return None
        alone = model(input_ids=torch.tensor(prompts[-1:], device=model.device)).logits[0, -1]
        gap = (together[-1].softmax(-1) - alone.float().softmax(-1)).abs().sum()
        return (
            cls(model, keyword) if gap < (1e-3 if model.dtype == torch.float32 else 0.1) else None
        )

    def logits(self, prompts: Sequence[Tokens], size: int) -> Iterator[tuple[range, Any]]:
        """Each run of prompts in turn, with a row of logits for each."""
        self._grow(prompts[0][: shared_length(prompts)])
        room = size * (_TOKENS_ON_CPU if self._model.device.type == "cpu" else _TOKENS_ON_GPU)
        start = 0
        while start < len(prompts):
            nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> its place in the sequence
            ends: list[int] = []
            while start + len(ends) < len(prompts) and len(nodes) < room:
                node = -1
                for token in prompts[start + len(ends)][len(self._trunk) :]:
                    node = nodes.setdefault((node, token), len(nodes))
                ends.append(node)
            yield range(start, start + len(ends)), self._read(list(nodes), ends)
            start += len(ends)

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
            "logits_to_keep": torch.tensor(ends),
        }
        cache = {self._keyword: self._cache} if trunk else {}
        try:
            on_device = {name: tensor.to(model.device) for name, tensor in inputs.items()}
            return model(**on_device, **cache, use_cache=bool(trunk)).logits[0]
        except BaseException:
            self._trunk, self._cache = [], DynamicCache(config=model.config)
            raise
        finally:
            if self._trunk:  # the pass has added the branches to the cache
                self._cache.crop(-len(nodes))
