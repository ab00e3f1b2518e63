"""What calls cost, what they would cost, and a limit on both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, inf, isfinite
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.providers import Profile
from empathykit.llm.spec import ModelSpec

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
_CACHE_READS = ("cached_tokens", "cache_read_input_tokens")


def amount(cost: float) -> str:
    """In the currency of the prices, which the kit does not know."""
    return f"{cost:,.2f}" if cost >= 0.1 or not cost else f"{cost:.6f}".rstrip("0").ljust(4, "0")


def tokens_in(text: str | None) -> int:
    return ceil(len((text or "").encode(errors="replace")) / _BYTES_PER_TOKEN)


def prompt_tokens(prompt: Prompt) -> int:
    return sum(tokens_in(message["content"]) + _TOKENS_PER_MESSAGE for message in prompt.messages)


def tokens_used(usage: Mapping[str, Any] | None) -> tuple[int, int] | None:
    """Input and output. Gemini leaves its reasoning out of the output, but not of the total."""
    read, keys = tokens_read(usage), ("completion_tokens", "total_tokens")
    written, total = (_count((usage or {}).get(key)) for key in keys)
    return (read, max(written, total - read)) if read else None


def tokens_read(usage: Mapping[str, Any] | None) -> int:
    """The whole prompt. Anthropic's own count leaves out what is cached, and OpenAI's does not."""
    counted, cached = _count((usage or {}).get("prompt_tokens")), sum(_cache_counts(usage))
    return counted + cached if cached > counted else counted


def cache_surcharge(usage: Mapping[str, Any] | None, profile: Profile) -> float:
    """What writing to the provider's cache adds to the cost, in input tokens."""
    return _cache_counts(usage)[0] * (profile.cache_write_price - 1)


def _cache_counts(usage: Mapping[str, Any] | None) -> tuple[int, int]:
    """Tokens written to the cache, and read from it."""
    details = (usage or {}).get("prompt_tokens_details")
    counts = {**(usage or {}), **(details if isinstance(details, dict) else {})}
    return (
        max(_count(counts.get(key)) for key in _CACHE_WRITES),
        max(_count(counts.get(key)) for key in _CACHE_READS),
    )


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0


def price(spec: ModelSpec, read: float, written: float) -> float | None:
    if spec.input_price is None or spec.output_price is None:
        return None
    return (read * spec.input_price + written * spec.output_price) / 1e6


def require_prices(spec: ModelSpec) -> None:
    if not spec.local and spec.input_price is None:
        raise EmpathyKitError(
            "a budget needs its prices. Give it input_price and output_price in the "
            "settings, each for a million tokens, or 0 if it is free."
        )


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # None where a price is missing

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )

    def __str__(self) -> str:
        if not self.calls:
            return "no calls"
        cost = "cost unknown (set input_price and output_price)"
        if self.cost is not None:
            cost = f"cost about {amount(self.cost)}" if self.cost else "no charge"
        tokens = f"about {self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        return f"{self.calls:,} call{'' if self.calls == 1 else 's'}, {tokens}, {cost}"


def estimate(spec: ModelSpec, prompts: Sequence[Prompt], reply_tokens: float) -> Estimate:
    read = sum(map(prompt_tokens, prompts))
    written = round(len(prompts) * min(reply_tokens, spec.token_limit or reply_tokens))
    is_free = spec.is_free or not prompts
    return Estimate(len(prompts), read, written, 0.0 if is_free else price(spec, read, written))


class Budget:
    """What one command may spend, over all of its models. A call holds its share beforehand."""

    def __init__(self, limit: float | None = None) -> None:
        if limit is not None and not (isfinite(limit) and limit > 0):
            raise EmpathyKitError(f"The budget is an amount above 0, not {limit:g}.")
        self._own, self._study = limit or inf, inf
        self._earlier = 0.0  # what other commands have spent of the study's budget
        self.spent = 0.0
        self.held: list[float] = []

    def join_study(self, limit: float, spent: float) -> None:
        """Keep within the study's budget too. Its `spent` includes this command's."""
        self._study, self._earlier = limit, spent - self.spent

    @property
    def limit(self) -> float | None:
        limit = min(self._own, self._study - self._earlier)
        return limit if isfinite(limit) else None

    def allows(self, cost: float) -> bool:
        limit = self.limit
        return limit is None or not cost or self.spent + sum(self.held) + cost <= limit

    def exhausted(self) -> EmpathyKitError:
        if self.limit != self._own:
            return EmpathyKitError(
                f"the study's budget of {amount(self._study)} would not cover another call: "
                f"{amount(self._earlier + self.spent)} is spent. What is stored is safe; to do the "
                "rest, raise `budget` in study/design.toml and run the command again."
            )
        return EmpathyKitError(
            f"the budget of {amount(self._own)} would not cover another call: "
            f"{amount(self.spent)} is spent. What is stored is safe; run the command again, "
            "with a new budget, to do the rest."
        )
