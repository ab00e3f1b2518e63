"""Values among ratings that look like a code for no answer."""

from collections.abc import Collection, Mapping

_BELOW = {-1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999}
_ABOVE = {9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999}
_TOPS_OF_SCALES_FROM_ONE = (5, 7, 9)


def codes_apart(values: Collection[float]) -> list[float]:
    """The usual codes that lie well beyond the other values, and so can hardly be ratings."""
    others = [value for value in values if value not in _BELOW | _ABOVE]
    if not others or set(values) == {-1, 1}:
        return []
    low, high = min(others), max(others)
    gap = max(2, (high - low) / 5)  # 99 is an ordinary value of a slider
    return sorted(
        value
        for value in values
        if (value in _BELOW and value <= low - gap) or (value in _ABOVE and value >= high + gap)
    )


def suspected_codes(counts: Mapping[float, int]) -> list[float]:
    """Those, and a -1 or 0 just below a usual scale. `counts` is value -> how many have it."""
    apart = codes_apart(counts)
    rest = [value for value in counts if value not in apart]
    low, high = min(rest, default=1), max(rest, default=1)
    is_common = counts.get(0, 0) > counts.get(1, 0)
    if low == 0 and (high in _TOPS_OF_SCALES_FROM_ONE or (high == 10 and is_common)):
        return [*apart, 0]
    return [*apart, -1] if low == -1 and high >= 3 else apart
