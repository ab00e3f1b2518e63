"""Rates a batch of prompts by the probability of each label's first token."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import NEGLIGIBLE_MASS, NO_MASS, Reply
from empathykit.llm.local import sharing
from empathykit.llm.local.chat import Chat
from empathykit.llm.local.checkpoint import Checkpoint, Tokens
from empathykit.llm.local.prefix import cache_keyword
from empathykit.llm.local.replies import Reader
from empathykit.llm.local.tree import Tree
from empathykit.llm.local.writer import usage


class Scorer:
    def __init__(self, checkpoint: Checkpoint, longest: int) -> None:
        self._checkpoint, self._model = checkpoint, checkpoint.model
        self.chat = Chat(checkpoint.tokenizer, effort="none")
        self._reader = Reader(checkpoint.tokenizer, self.chat.opening())
        self._sample = self.chat.sample()
        if self._reader.is_thinking(self._sample, []):  # thinking often opens with "Okay"
            raise EmpathyKitError(
                "a local judge is scored on its first token, but this model begins by thinking "
                "and its chat template cannot turn that off. Serve it with vLLM or Ollama and "
                "judge through that endpoint, or choose another model."
            )
        prompts = sharing.trial_prompts(checkpoint.tokenizer)
        alone, dtype = [self.logits([prompt]) for prompt in prompts], self._model.dtype
        self.tree: Tree | None = None
        if keyword := cache_keyword(self._model):
            tree = Tree(self._model, keyword, longest)
            tree.expect(prompts)
            if sharing.gives_the_same(partial(tree.logits, size=16), prompts, alone, dtype):
                self.tree = tree
        self.can_batch = bool(self.tree) or sharing.gives_the_same(
            self.logits, prompts, alone, dtype
        )

    def logits(self, batch: list[Tokens]) -> Any:
        """Those of the next token after each prompt, from a padded batch."""
        model, is_seq2seq = self._model, self._checkpoint.is_seq2seq
        inputs = sharing.padded(batch, model.device, gap_at=None if is_seq2seq else 0)
        taken = inspect.signature(model.forward).parameters
        if is_seq2seq:
            config = model.generation_config
            start = config.decoder_start_token_id
            start = config.bos_token_id if start is None else start
            inputs["decoder_input_ids"] = torch.full_like(inputs["input_ids"][:, :1], start)
        elif "position_ids" in taken and len(batch) > 1:
            inputs["position_ids"] = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
        if "logits_to_keep" in taken:
            inputs["logits_to_keep"] = 1
        return model(**inputs, use_cache=False).logits[:, -1]

    def first_tokens(self, labels: Sequence[str]) -> list[Tokens]:
        """For each label, the tokens that can begin it: with a space before it, and without."""
        tokenizer = self._checkpoint.tokenizer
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

    def replies(self, prompts: list[Tokens], logits: Any, labels: list[Tokens]) -> list[Reply]:
        """One for each row of `logits`. `labels` are their first tokens."""
        logs = logits.float().log_softmax(-1)
        by_label = torch.stack([logs[:, tokens].logsumexp(-1) for tokens in labels], dim=1)
        return list(map(self._reply, prompts, by_label.cpu(), logs.argmax(-1).tolist()))

    def _reply(self, prompt: Tokens, by_label: Any, likeliest: int) -> Reply:
        if not by_label.isfinite().all():
            return Reply(failure="the model's probabilities were not numbers")
        mass = float(by_label.logsumexp(-1).exp())
        reply = Reply(
            usage=usage(len(prompt), 1),
            probabilities=tuple(round(share, 6) for share in by_label.softmax(-1).tolist()),
            label_mass=round(mass, 6),
        )
        wanted = self._checkpoint.tokenizer.decode([likeliest])
        if mass < 0.5 and self._reader.is_thinking(self._sample, [likeliest]):
            return replace(reply, raw=wanted, failure="the model began to think, and gave no label")
        if mass < NEGLIGIBLE_MASS:
            return replace(reply, raw=wanted, failure=NO_MASS)
        return replace(reply, choice=int(by_label.argmax()))
