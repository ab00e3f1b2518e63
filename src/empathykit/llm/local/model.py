"""A transformers model on this machine, causal or encoder-decoder, run in batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch

from empathykit.llm.base import Deliver, Prompt, Reply
from empathykit.llm.local import devices
from empathykit.llm.local.chat import Chat, Encoded
from empathykit.llm.local.checkpoint import explaining, first_line, load
from empathykit.llm.local.scorer import Scorer
from empathykit.llm.local.sharing import longest_together
from empathykit.llm.local.writer import Writer
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say

# Prompts are sorted by length within this many batches: little padding, and yet a run that
# stops early has done the first prompts, not the shortest.
_BATCHES_PER_WINDOW = 16

Window = dict[int, Encoded]  # by the position of the prompt
# Takes the positions of waiting prompts and a batch size, and answers the first one or more.
Step = Callable[[list[int], int], list[Reply]]


class LocalModel:
    def __init__(self, spec: ModelSpec, on_cpu: Any = torch.float32) -> None:
        self._spec = spec
        self._checkpoint = checkpoint = load(spec.model_name, spec.device, on_cpu)
        self._longest = longest_together(checkpoint.model.config, checkpoint.context)
        on_gpu = checkpoint.model.device.type != "cpu"
        # Halved whenever memory runs out.
        self._most = spec.batch_size or (devices.MOST if on_gpu else devices.ON_CPU)
        self._problem = f"'{spec.model_name}' could not be run"

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def write(
        self, prompts: Sequence[Prompt], deliver: Deliver, schema: dict[str, Any] | None = None
    ) -> None:
        writer = self._writer
        growth = 0 if self._checkpoint.is_seq2seq else writer.limit

        def step(waiting: list[int], size: int) -> list[Reply]:
            batch = waiting[:size]
            tokens, samples = [window[i].tokens for i in batch], [prompts[i].sample for i in batch]
            return [replace(r, added=writer.added) for r in writer.replies(tokens, samples)]

        for window in self._windows(writer.chat, prompts, growth, deliver):
            together, alone = self._split(window, growth, writer.can_batch)
            self._run(step, window, together, self._size(window, together, writer.limit), deliver)
            self._run(step, window, alone, 1, deliver)

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def choose(
        self,
        prompts: Sequence[Prompt],
        labels: Sequence[str],
        deliver: Deliver,
        reasons: bool = False,
    ) -> None:
        scorer, tree = self._scorer, self._scorer.tree
        firsts = scorer.first_tokens(labels)

        def in_rows(waiting: list[int], size: int) -> list[Reply]:
            batch = [window[at].tokens for at in waiting[:size]]
            return scorer.replies(batch, scorer.logits(batch), firsts)

        def in_tree(waiting: list[int], size: int) -> list[Reply]:
            assert tree is not None
            batch = [window[at].tokens for at in waiting]
            return scorer.replies(batch, tree.logits(batch, size), firsts)

        for window in self._windows(scorer.chat, prompts, 0, deliver):
            together, alone = self._split(window, 0, scorer.can_batch)
            if tree and together:
                together.sort(key=lambda at: window[at].tokens)  # neighbours share the most
                tree.expect([window[at].tokens for at in together])
            size = self._size(window, together, 0)
            self._run(in_tree if tree else in_rows, window, together, size, deliver)
            self._run(in_rows, window, alone, 1, deliver)

    @cached_property
    def _writer(self) -> Writer:
        with explaining(self._problem):
            writer = Writer(self._checkpoint, self._spec)
        if writer.added:
            settings = ", ".join(f"{key} = {value}" for key, value in writer.added.items())
            say(f"{self._spec.name}: its checkpoint adds {settings[:300]}. Each call records this.")
        self._mention_single(writer.can_batch)
        return writer

    @cached_property
    def _scorer(self) -> Scorer:
        with explaining(self._problem):
            scorer = Scorer(self._checkpoint, self._longest)
        self._mention_single(scorer.can_batch)
        return scorer

    def _mention_single(self, can_batch: bool) -> None:
        if not can_batch:
            say(f"{self._spec.name}: a batch would change its results, so each prompt goes alone.")

    def _windows(
        self, chat: Chat, prompts: Sequence[Prompt], growth: int, deliver: Deliver
    ) -> Iterator[Window]:
        """A stretch of prompts at a time, less those that fail. A long one is never cut."""
        size, room = self._most * _BATCHES_PER_WINDOW, self._checkpoint.context - growth
        fix = "lower max_tokens, " if growth else ""
        too_long = (
            f"the prompt is over the {max(room, 0):,} tokens that the model can take: "
            f"{fix}use a shorter template, or choose a model with a longer context"
        )
        for start in range(0, len(prompts), size):
            window, failures = {}, {}
            for at, prompt in enumerate(prompts[start : start + size], start):
                try:
                    window[at] = chat.encode(prompt)
                except Exception as error:  # a template is a program, and can raise anything
                    failures[at] = f"the chat template refused the prompt: {first_line(error)}"
            failures |= {at: too_long for at in window if len(window[at].tokens) > room}
            if failures:
                deliver([(at, Reply(failure=failure)) for at, failure in failures.items()])
            yield {at: encoded for at, encoded in window.items() if at not in failures}

    def _split(self, window: Window, growth: int, can_batch: bool) -> tuple[list[int], list[int]]:
        """The prompts that can share a batch, shortest first, and those that must go alone."""
        order = sorted(window, key=lambda at: len(window[at].tokens))
        room = self._longest - growth if can_batch else 0
        count = sum(len(encoded.tokens) <= room for encoded in window.values())
        return order[:count], order[count:]

    def _size(self, window: Window, together: list[int], limit: int) -> int:
        longest = max((len(window[at].tokens) for at in together), default=1)
        return self._spec.batch_size or devices.batch_size(self._checkpoint.model, longest + limit)

    def _run(
        self, step: Step, window: Window, waiting: list[int], size: int, deliver: Deliver
    ) -> None:
        while waiting:
            size = min(size, self._most)
            replies = self._within_memory(step, waiting, size)
            if replies is None:
                devices.free_memory()
                if size > 1 and len(waiting) > 1:
                    self._most = max(1, min(size, len(waiting)) // 2)
                    say(f"{self._spec.name}: out of memory, so batches now hold {self._most}.")
                    continue
                replies = [Reply(failure="the device ran out of memory on this prompt alone")]
            done, waiting = waiting[: len(replies)], waiting[len(replies) :]
            pairs = zip(done, replies, strict=True)
            deliver([(at, self._described(reply, window[at])) for at, reply in pairs])

    def _within_memory(self, step: Step, waiting: list[int], size: int) -> list[Reply] | None:
        with explaining(self._problem):
            try:
                return step(waiting, size)
            except Exception as error:
                if devices.is_out_of_memory(error):
                    return None
                raise

    def _described(self, reply: Reply, prompt: Encoded) -> Reply:
        added = (reply.added or {}) | prompt.added
        return replace(reply, model=self._checkpoint.name, added=added or None)
