"""The one rule for what was asked and not given, which every report follows.

Models fail most on the hardest cases, so nothing is taken to be missing at random. A report counts
what is missing by group. Where that is uneven, or the worst case changes a conclusion, the report
says so first, by name, with the result at its worst.

`asked` is a table with a row for each thing that was asked for. Its value is NaN where none came,
and an optional column `reason` says why. What has not been asked yet is unfinished, not missing,
and has no row.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from scipy.stats import hypergeom

from empathykit.render.words import ALPHA, counted, few, percent

UNEVEN = 0.05  # how much larger a share than the others a group must lack
FEW = 0.1  # a share of empty cells that no design would plan
_MOST_NAMED = 2
_MOST_WORDS = 10  # of a reason that a sentence quotes


@dataclass(frozen=True)
class Missing:
    """Of one source, target, judge or annotator."""

    name: str
    asked: int
    missing: int
    reasons: dict[str, int]  # the commonest first
    uneven: bool  # whether it lacks clearly more than the other groups do

    @property
    def share(self) -> float:
        return self.missing / self.asked


def count_missing(
    asked: pd.DataFrame, by: str, value: str = "rating", alpha: float = ALPHA
) -> list[Missing]:
    """For every group, the one that lacks the largest share first."""
    is_missing = asked[value].isna()
    groups = is_missing.groupby(asked[by], sort=False, observed=True).agg(["size", "sum"])
    counts = [(int(missing), int(size)) for size, missing in groups.to_numpy()]
    best = min(counts, key=lambda count: (count[0] / count[1], -count[1]), default=(0, 0))
    rows = []
    for name, (missing, size) in zip(groups.index, counts, strict=True):
        why = asked.loc[is_missing & (asked[by] == name)].get("reason", pd.Series())
        reasons = dict(Counter(why.dropna()).most_common())
        rest, level = (is_missing.sum() - missing, len(asked) - size), alpha / len(counts)
        # Groups that fail alike, as all LLMs do under one filter, hide each other among the rest.
        uneven = _lacks_more(missing, size, *rest, level) or _lacks_more(
            missing, size, *best, level / max(len(counts) - 1, 1)
        )
        rows.append(Missing(str(name), size, missing, reasons, uneven))
    return sorted(rows, key=lambda row: -row.share)


def _lacks_more(missing: int, asked: int, theirs: int, asked_of_them: int, alpha: float) -> bool:
    """By Fisher's exact test, one-sided."""
    if not asked_of_them or missing / asked - theirs / asked_of_them < UNEVEN:
        return False
    return bool(hypergeom.sf(missing - 1, asked + asked_of_them, missing + theirs, asked) < alpha)


def were_skipped(cells: pd.DataFrame) -> bool:
    """Whether people's blank cells are failures. Many, evenly spread, are a planned sample."""
    groups = (row for by in ("source", "condition") for row in count_missing(cells, by))
    return cells["rating"].isna().mean() < FEW or any(row.uneven for row in groups)


def thirds(people: pd.DataFrame, low: float, high: float) -> pd.DataFrame:
    """For each item and source that people rated, the third of the scale that their mean is in."""
    means = people.groupby(["item", "source"])["rating"].mean().dropna()
    third = (3 * (means - low) // ((high - low) or 1)).clip(0, 2)
    return third.map({0: "low", 1: "in the middle", 2: "high"}).rename("people").reset_index()


def at_worst(
    values: pd.Series, against: pd.Series | bool, low: pd.Series | float, high: pd.Series | float
) -> pd.Series:
    """With each missing value at `low` where `against` holds, and at `high` elsewhere.

    No true values give a lower mean in those rows, or a higher one in the rest (Manski, 1990).
    """
    return values.mask(values.isna() & against, low).fillna(high)


def lacking(rows: Sequence[Missing], noun: str, plural: str = "") -> str:
    """As in "gpt-4 lacks 40 of 200 responses (20%: content filter)", with no full stop.

    It names the groups that are uneven or, if none is, those that lack anything.
    """
    chosen = [row for row in rows if row.uneven] or [row for row in rows if row.missing]
    parts = [f"{row.name} lacks {how_many(row, noun, plural)}" for row in chosen[:_MOST_NAMED]]
    if rest := chosen[_MOST_NAMED:]:
        verb = "lacks" if len(rest) == 1 else "lack"
        count = sum(row.missing for row in rest)
        parts.append(f"{few((row.name for row in rest), most=2)} {verb} {count:,} more")
    return "; ".join(parts)


def how_many(row: Missing, noun: str, plural: str = "") -> str:
    """As in "40 of 200 responses (20%: content filter)"."""
    about = percent(row.share) if row.share >= 0.01 else "under 1%"
    reason, count = next(iter(row.reasons.items()), ("", 0))
    if 2 * count > row.missing and len(reason.split()) <= _MOST_WORDS:
        about += f": {'' if count == row.missing else 'mostly '}{reason.rstrip('.')}"
    return f"{row.missing:,} of {counted(row.asked, noun, plural)} ({about})"
