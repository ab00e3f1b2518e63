"""Which prompts a model can read together and still give each the result it has alone."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from empathykit.llm.local.checkpoint import Tokens

# Past one of these lengths a model changes how it attends, as Phi's LongRoPE does, and it takes
# the length of the whole batch for that of each prompt.
_SWITCHES = (
    *("original_max_position_embeddings", "attention_chunk_size", "floor_scale"),
    *("index_topk", "keep_window_size"),
)

Read = Callable[[list[Tokens]], Any]  # gives logits, with the prompts along the first axis


def longest_together(config: Any, context: int) -> int:
    """The length up to which prompts may share a batch."""

    def lengths(settings: dict[str, Any]) -> list[int]:
        found = [v for key, v in settings.items() if key in _SWITCHES and isinstance(v, int) and v]
        return found + [n for v in settings.values() if isinstance(v, dict) for n in lengths(v)]

    return min([context, *lengths(config.get_text_config().to_dict())])


def trial_prompts(tokenizer: Any) -> list[Tokens]:
    """Prompts with one start and very different lengths, so that padding shows if it matters."""
    start = tokenizer.encode(
        "Here is what a friend said to me when we met for lunch last week, " * 2
    )
    ends = ("that her old dog had died on Sunday, and that she still listens for it. " * 2, "no")
    return [start[:18] + tokenizer.encode(end, add_special_tokens=False)[:24] for end in ends]


def gives_the_same(read: Read, prompts: list[Tokens], alone: Sequence[Any], dtype: Any) -> bool:
    """Whether `read` gives the prompts together the logits that they have alone.

    Architectures are tried and not listed, since there are new ones every month.
    """
    try:
        together = read(prompts)
        likeliest = torch.cat(list(alone)).float().log_softmax(-1).topk(20)
        theirs = together.float().log_softmax(-1).gather(-1, likeliest.indices)
    except Exception:  # the model does not take such input, so each prompt will go alone
        return False
    gap = (theirs - likeliest.values).abs().mean(-1).max()
    return bool(gap < (1e-3 if dtype == torch.float32 else 0.25))


def padded(batch: list[Tokens], device: Any, gap_at: int | None) -> dict[str, Any]:
    """Rows of one length, with the padding after `gap_at` tokens, or else at the end.

    Each row is padded with its own first token, since a repetition penalty counts padding too.
    """
    width, ids, mask = max(map(len, batch)), [], []
    for row in batch:
        at, gap = len(row) if gap_at is None else gap_at, width - len(row)
        ids.append(row[:at] + row[:1] * gap + row[at:])
        mask.append([1] * at + [0] * gap + [1] * (len(row) - at))
    return {
        "input_ids": torch.tensor(ids, device=device),
        "attention_mask": torch.tensor(mask, device=device),
    }
