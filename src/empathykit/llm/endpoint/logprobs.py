"""Reads the labels' probabilities from a reply's log-probabilities, at the label's first token."""

import re
from collections.abc import Sequence
from math import exp
from typing import Any

from empathykit.llm.base import NEGLIGIBLE_MASS
from empathykit.llm.labels import KEYS
from empathykit.llm.thinking import without_thinking

Position = tuple[str, dict[str, float]]  # the token written, and the likeliest that could have been


def label_probabilities(
    logprobs: Any, labels: Sequence[str], choice: int
) -> tuple[tuple[float, ...], float] | None:
    """The labels' shares, and their probability together. None where there is any doubt.

    A label that is not among the likeliest tokens counts as 0.
    """
    try:
        positions = _positions(logprobs)
    except (TypeError, KeyError, ValueError, AttributeError, OverflowError):
        return None
    start = _label_start("".join(token for token, _ in positions), labels[choice])
    if start is None:
        return None
    for token, others in positions:
        if start < len(token):
            return _shares(token, others, token[:start].strip(), labels, choice)
        start -= len(token)
    return None


def _positions(logprobs: Any) -> list[Position]:
    if "content" not in logprobs and "tokens" in logprobs:  # Together's parallel lists
        tops = zip(logprobs["tokens"], logprobs["top_logprobs"], strict=True)
        return [(str(token), _added(list(top.items()))) for token, top in tops]
    return [
        (str(at["token"]), _added([(o["token"], o["logprob"]) for o in at["top_logprobs"]]))
        for at in logprobs["content"]
    ]


def _added(pairs: list[tuple[Any, Any]]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for token, logprob in pairs:
        if logprob is not None and float(logprob) == float(logprob):
            shares[str(token)] = shares.get(str(token), 0) + exp(min(float(logprob), 0))
    return shares


def _label_start(text: str, label: str) -> int | None:
    """Where the deciding label stands: after the last lead-in, or else at the very start."""
    key = f"(?:{'|'.join(KEYS)})"
    lead_in = rf'"{key}"\s*:|^[^\w\n]*(?:(?:my|the|final|overall) )*{key}(?: is)?'
    pattern = rf"(?:\A|{lead_in})[\W_]*?(?:reply |response )?({re.escape(label)})(?!\w)"
    reply = without_thinking(text) or ""  # the tokens include the model's notes
    starts = [match.start(1) for match in re.finditer(pattern, reply, re.IGNORECASE | re.MULTILINE)]
    return text.rindex(reply) + starts[-1] if starts and reply in text else None


def _shares(
    written: str, others: dict[str, float], lead: str, labels: Sequence[str], choice: int
) -> tuple[tuple[float, ...], float] | None:
    def begun_by(token: str) -> list[int]:
        if not token.strip().startswith(lead):
            return []
        begun = token.strip().removeprefix(lead).strip().casefold().rstrip('".,*}')
        return [at for at, x in enumerate(labels) if begun and x.casefold().startswith(begun)]

    shares = [0.0] * len(labels)
    for token, share in others.items():
        meant = begun_by(token)
        if len(meant) > 1:  # "Very", or "1" beside "10": the first token does not settle it
            return None
        if meant:
            shares[meant[0]] += share
    if begun_by(written) != [choice]:
        return None
    if not (mass := sum(shares)):  # no label is listed, so each is less likely than all that are
        most = min(1 - sum(others.values()), min(others.values(), default=1) * len(labels))
        return (tuple(shares), 0.0) if most < NEGLIGIBLE_MASS else None
    return tuple(round(share / mass, 6) for share in shares), round(min(mass, 1.0), 6)
