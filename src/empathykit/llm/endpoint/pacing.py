"""How fast calls may start, and how many may be in flight."""

import time

_BURST = 1.0  # seconds' worth at once: providers count a minute's quota in shorter spans
_FEWEST_TO_JUDGE_BY = 16
_TOO_MANY_OVERLOADS = 0.15  # below this share, errors are noise that fewer calls would not cure
_LONGEST_HOLD = 60.0


class Rate:
    """A leaky bucket. An amount above the burst passes too, and the next waits it out."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._free_at = 0.0

    def wait(self) -> float:
        return self._free_at - _BURST - time.monotonic()

    def take(self, amount: float) -> None:
        """A negative amount gives back what a call was expected to use and did not."""
        self._free_at = max(self._free_at, time.monotonic()) + amount * self._seconds_each


class Pace:
    def __init__(self, concurrency: int, requests: float | None, tokens: float | None) -> None:
        self.concurrency = self._most = concurrency
        self.requests, self.tokens = Rate(requests), Rate(tokens)
        self._held_until = self._changed_at = 0.0
        self._answers = self._overloads = 0

    def wait(self) -> float:
        """The seconds until the next attempt may start; 0 or less is now."""
        return max(self.requests.wait(), self.tokens.wait(), self._held_until - time.monotonic())

    def hold(self, seconds: float) -> None:
        until = time.monotonic() + min(seconds, _LONGEST_HOLD)
        self._held_until = max(self._held_until, until)

    def note(self, started: float, is_overload: bool) -> None:
        """Halve the concurrency when many attempts meet overload, and win it back while few do."""
        if started < self._changed_at:  # it says nothing about the present concurrency
            return
        self._answers += 1
        self._overloads += is_overload
        if self._answers < max(self.concurrency, _FEWEST_TO_JUDGE_BY):
            return
        share, before = self._overloads / self._answers, self.concurrency
        if share > _TOO_MANY_OVERLOADS:
            self.concurrency = max(1, before // 2)
        elif share <= _TOO_MANY_OVERLOADS / 2:
            self.concurrency = min(self._most, before + max(1, before // 4))
        self._answers = self._overloads = 0
        if self.concurrency < before:
            self._changed_at = time.monotonic()
