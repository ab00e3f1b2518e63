"""Fine-tunes a transformer. A run that is stopped and resumed ends with the same weights."""

import math
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from empathykit.applicability.classifiers import checkpoint
from empathykit.applicability.classifiers.card import Trial, best, trial
from empathykit.applicability.classifiers.examples import Examples
from empathykit.applicability.classifiers.transformer import Transformer, fast_precision
from empathykit.errors import EmpathyKitError
from empathykit.progress import meter, say

_WARM_UP = 0.1
_WEIGHT_DECAY = 0.01
_BATCHES_PER_WINDOW = 50
_SECONDS_BETWEEN_SAVES = 600


def batches(lengths: Sequence[int], size: int, random: np.random.Generator) -> list[list[int]]:
    """Shuffled batches of queries of like length, which halves the tokens spent on padding."""
    shuffled, window = random.permutation(len(lengths)).tolist(), size * _BATCHES_PER_WINDOW
    made = []
    for start in range(0, len(shuffled), window):
        alike = sorted(shuffled[start : start + window], key=lengths.__getitem__)
        made += [alike[first : first + size] for first in range(0, len(alike), size)]
    return [made[at] for at in random.permutation(len(made))]


def rate_share(step: int, steps: int) -> float:
    """Up in a straight line for the first tenth of the steps, then down in one."""
    rising = math.ceil(_WARM_UP * steps)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


def fine_tune(
    train: Examples, validation: Examples, settings: dict[str, Any], key: str, out: Path
) -> tuple[list[Trial], dict[str, Any]]:
    """Leaves the best epoch in `out/weights`. Returns each epoch's scores, and how it was run."""
    seed, epochs, size = settings["seed"], settings["epochs"], settings["batch_size"]
    say(f"Loading {settings['base']} (the first use downloads it)...")
    torch.manual_seed(seed)
    model = Transformer(settings["base"])
    network, precision = model.network, fast_precision()
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": _WEIGHT_DECAY},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=settings["learning_rate"], fused=True)
    folder = out / "checkpoint"
    folder.mkdir(parents=True, exist_ok=True)
    place = checkpoint.restore(folder, key, network, optimiser)

    encoded, held_out = model.encode(train.texts), model.encode(validation.texts)
    targets = torch.tensor(train.labels, dtype=torch.long, device=model.device)
    per_epoch = math.ceil(len(encoded) / size)
    if place.step:
        say(f"Resuming at step {place.step:,} of {epochs * per_epoch:,}.")
    for epoch in range(len(place.trials), epochs):
        order = batches([len(t) for t in encoded], size, np.random.default_rng([seed, epoch]))
        waiting, saved_at = order[place.step - epoch * per_epoch :], time.monotonic()
        network.train()
        with meter(f"Epoch {epoch + 1} of {epochs} on {model.device}", len(waiting)) as advance:
            for batch in waiting:
                torch.manual_seed(hash((seed, place.step)) % 2**63)  # for dropout
                share = rate_share(place.step, epochs * per_epoch)
                for group in optimiser.param_groups:
                    group["lr"] = settings["learning_rate"] * share
                for piece in model.pieces(encoded, batch):
                    with model.autocast(precision):
                        logits = model.logits([encoded[at] for at in piece])
                    _add_gradient(logits, targets[piece], len(batch))
                _learn(network, optimiser)
                place.step += 1
                advance(1)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    checkpoint.save(folder, place, network, optimiser)
                    saved_at = time.monotonic()
        latest = trial(epoch + 1, validation.labels, model.score(held_out))
        say(f"Validation macro-F1 {latest.macro_f1:.3f}, log loss {latest.log_loss:.3f}.")
        place.trials.append(latest)
        # The better weights are whole before the checkpoint names them; the worse go after.
        kept = folder / f"epoch-{best(place.trials).value:g}"
        if best(place.trials) is latest:
            model.save(kept)
        checkpoint.save(folder, place, network, optimiser)
        for other in set(folder.glob("epoch-*")) - {kept}:
            shutil.rmtree(other)
    kept = folder / f"epoch-{best(place.trials).value:g}"
    shutil.copytree(kept, out / "weights", dirs_exist_ok=True)
    how = {"device": model.device, "precision": precision, "tokens": model.limit}
    return place.trials, how | {"known": float(np.median(model.shares_known(validation.texts)))}


def _add_gradient(logits: Any, targets: Any, batch_size: int) -> None:
    loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum") / batch_size
    if not loss.isfinite():
        raise EmpathyKitError("The loss is no longer a number. Train with a lower learning rate.")
    loss.backward()


def _learn(network: Any, optimiser: Any) -> None:
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
