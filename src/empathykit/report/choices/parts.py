"""The rows, columns and words that the sections on choices share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field

from empathykit.analysis.choices.findings import Chosen
from empathykit.analysis.choices.results import Advantage, LogOdds, Tally
from empathykit.errors import listing
from empathykit.io.results import INLINE, PREFIXED
from empathykit.render.columns import UNCORRECTED, interval, mark
from empathykit.render.document import Column, Row, Text
from empathykit.render.words import ABSENT, capitalised, counted, is_clear, joined, percent, verdict
from empathykit.report.evaluators import crowd, judge_key
from empathykit.report.results import ChoiceResults
from empathykit.stats.agreement import Coefficient

ALL_LLMS = "All LLMs"
_MOST_LISTED = 4


@dataclass(frozen=True)
class Rate:
    """A win rate with its interval, and the test of its log odds."""

    source: str
    versus: str
    level: str
    estimate: float | None
    conf_low: float | None
    conf_high: float | None
    log_odds: LogOdds = field(metadata=PREFIXED)
    observed: Tally = field(metadata=INLINE)

    @property
    def p_adjusted(self) -> float | None:
        return self.log_odds.p_adjusted

    @property
    def sign(self) -> int:
        return verdict(self.log_odds)

    def __str__(self) -> str:
        if self.estimate is None:
            return ABSENT
        return f"{win_percent(self.estimate)} ({interval(self, win_percent)})"


def win_percent(share: float | None) -> str:
    """A modelled share is never rounded to a certainty."""
    if share is not None and not 0.005 < share < 0.995:
        return ">99%" if share > 0.5 else "<1%"
    return percent(share)


def rate(row: Advantage, equal_length: bool = False) -> Rate:
    won, test = row.win_rate, row.log_odds
    if equal_length:
        won, test = row.win_rate_at_equal_length, row.at_equal_length or LogOdds()
    estimate, low, high = astuple(won) if won else (None, None, None)
    return Rate(row.source, row.versus, row.level, estimate, low, high, test, row.observed)


def ranked(rows: Iterable[Advantage]) -> list[Rate]:
    """Those with an estimate, the highest first."""
    return sorted((rate(row) for row in rows if row.win_rate), key=lambda r: -(r.estimate or 0))


def rate_column(title: str, of: Callable[[Row], Rate | None]) -> Column[Row]:
    def show(row: Row) -> str:
        found = of(row)
        return str(found).replace(" (", "\n(") + mark(found.log_odds) if found else ABSENT

    return Column(title, show, False, lambda r: bool((x := of(r)) and is_clear(x)), UNCORRECTED)


def tenths(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"


def with_interval(share: Coefficient, show: Callable[[float | None], str] = tenths) -> str:
    bounds = "" if share.low is None else f" ({show(share.low)} to {show(share.high)})"
    return show(share.value) + bounds


def share_column(title: str, of: Callable[[Row], Coefficient | None]) -> Column[Row]:
    """An observed share and its count, over its interval."""

    def show(row: Row) -> str:
        if not (share := of(row)) or share.value is None:
            return ABSENT
        value, _, bounds = with_interval(share).partition(" ")
        return f"{value} of {share.n:,}\n{bounds}".strip()

    return Column(title, show)


def who(results: ChoiceResults, chosen: Chosen) -> str:
    """In mid-sentence."""
    return f"the judge {chosen.judge}" if chosen.judge else crowd(results.simulated)


def name_of(results: ChoiceResults, chosen: Chosen) -> str:
    """In a list of evaluators."""
    return chosen.judge or crowd(results.simulated)


def label(results: ChoiceResults, chosen: Chosen) -> str:
    """In a table or a legend."""
    return chosen.judge or ("Simulated crowd" if results.simulated else "People")


def key(results: ChoiceResults, chosen: Chosen) -> str:
    """In file names."""
    judge = chosen.judge
    return judge_key(list(results.judges).index(judge) + 1, judge) if judge else "people"


def for_each(
    shares: Mapping[str, float | None], show: Callable[[float | None], str] = percent
) -> str:
    """As in "60% for a and 55% for b", the highest first. Of many, only the two ends."""
    names = sorted(shares, key=lambda name: -(shares[name] or 0))
    said = [f"{show(shares[name])} for {name}" for name in names]
    return joined(said) if len(said) <= _MOST_LISTED else f"between {said[-1]} and {said[0]}"


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


def reasons(lead: str, notes: Iterable[tuple[str, str]]) -> Iterator[Text]:
    """Each note once, with the names that it holds for."""
    names: dict[str, dict[str, None]] = {}
    for name, note in notes:
        if note:
            names.setdefault(note, {})[name] = None
    for note, of in names.items():
        yield Text(note, "aside", lead.format(listing(of, 5)))


def size(results: ChoiceResults, chosen: Chosen) -> str:
    by = who(results, chosen) if chosen.judge else counted(chosen.raters, "rater")
    return f"{counted(chosen.n, 'choice')} by {by}"
