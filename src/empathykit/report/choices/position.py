"""Whether the place or the length of a reply sways the choice."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from empathykit.analysis.choices.agreement import Flips
from empathykit.analysis.choices.findings import Chosen
from empathykit.analysis.choices.results import Advantage, LogOdds
from empathykit.analysis.rows import or_nan
from empathykit.io.results import PREFIXED
from empathykit.render import apa
from empathykit.render.columns import figure, interval, signed, text
from empathykit.render.document import Blocks, Column, Heading, Table, Text
from empathykit.render.words import ABSENT, few, is_clear, p_value, verdict
from empathykit.report.choices import parts
from empathykit.report.choices.parts import ALL_LLMS, rate, sentence, share_column, who
from empathykit.report.columns import SOURCE
from empathykit.report.results import ChoiceResults, Finding
from empathykit.stats.agreement import Coefficient

_EFFECTS = {1: "raised", 0: "had no significant effect on", -1: "lowered"}
_STRONG = 0.6  # of the picks, for one place
_TWICE_AS_LONG = 1 / 3  # the difference of the two lengths, over their sum


@dataclass(frozen=True)
class _Sway:
    evaluator: str
    share: Coefficient | None = field(metadata=PREFIXED)
    log_odds: LogOdds = field(metadata=PREFIXED)


def _lean(chosen: Chosen) -> int:
    """1 for the first place and -1 for the second. A total lean has no odds, only a share."""
    share, position = chosen.first_share, chosen.main.position
    if position.estimate is None and share and share.low is not None and share.high is not None:
        return (share.low > 0.5) - (share.high < 0.5)
    return verdict(position)


def _doubled(length: LogOdds) -> LogOdds:
    """For a reply that is twice as long as the other."""
    numbers = (length.estimate, length.std_error, length.conf_low, length.conf_high)
    estimate, error, low, high = (n and n * _TWICE_AS_LONG for n in numbers)
    return replace(length, estimate=estimate, std_error=error, conf_low=low, conf_high=high)


def findings(results: ChoiceResults) -> Iterator[Finding]:
    first = results.evaluators[0]
    if first.main.method and not first.first_share:
        yield Finding(
            "The order of the replies hardly varies or is not recorded, so any liking for one "
            "place is part of these win rates.",
            "caution",
        )
    strong, slight = [], []
    for sign, place in (1, "first"), (-1, "second"):
        shares = {
            parts.name_of(results, each): _toward(sign, each.first_share)
            for each in results.evaluators
            if each.first_share and _lean(each) == sign
        }
        start = f"the {place} reply's share of picks is"
        if large := {name: share for name, share in shares.items() if share >= _STRONG}:
            strong.append(f"{start} {parts.for_each(large)}")
        if small := {name: share for name, share in shares.items() if name not in large}:
            slight.append(f"{start} {parts.for_each(small)}")
    if strong:
        yield Finding(f"Position bias: {'; '.join(strong)}.", "caution")
    if slight:
        yield Finding(f"A slight position effect: {'; '.join(slight)}.")
    if flips := {row.judge: row.share.value for row in results.flips}:
        yield Finding(f"The share of verdicts that flip with the order is {parts.for_each(flips)}.")
    yield from _of_length(results)


def _toward(sign: int, share: Coefficient) -> float:
    """The share itself, or for -1 the rest."""
    return or_nan(share.value) if sign > 0 else 1 - or_nan(share.value)


def _of_length(results: ChoiceResults) -> Iterator[Finding]:
    for sign, word in (1, "Longer"), (-1, "Shorter"):
        if shares := {
            parts.name_of(results, each): _toward(sign, each.longer_share)
            for each in results.evaluators
            if verdict(each.main.length) == sign
        }:
            yield Finding(
                f"{word} replies are preferred: their share of picks is {parts.for_each(shares)}."
            )
    chosen = results.evaluators[0]
    changed = [
        row.source
        for row in _at_equal_length(chosen)
        if verdict(row.log_odds) and rate(row, equal_length=True).sign != verdict(row.log_odds)
    ]
    if changed and verdict(chosen.main.length):
        names = (
            "all LLMs together"
            if changed == [ALL_LLMS]
            else few(n for n in changed if n != ALL_LLMS)
        )
        yield Finding(f"At equal length, the result for {names} does not hold.", "caution")


def _at_equal_length(chosen: Chosen) -> list[Advantage]:
    main = chosen.main
    pooled = [replace(main.pooled, source=ALL_LLMS)] if len(main.sources) > 1 else []
    return [row for row in (*pooled, *main.sources) if row.win_rate_at_equal_length]


def section(results: ChoiceResults) -> Blocks:
    named = [(parts.label(results, chosen), chosen) for chosen in results.evaluators]
    yield Heading("Position", "position")
    caption = (
        "How often the reply that came first was picked, without ties, and the model's log odds "
        "for that place, with 95% intervals. The win rates allow for it."
    )
    rows = [_Sway(name, chosen.first_share, chosen.main.position) for name, chosen in named]
    yield from _sways("position", caption, "First picked", rows)
    yield from flips(results.flips)

    yield Heading("Length", "length")
    caption = (
        "How often the longer reply was picked, without ties, and the model's log odds for a "
        "reply that is twice as long as the other, with 95% intervals. Length may stand for "
        "quality, so this does not show a bias."
    )
    rows = [
        _Sway(name, chosen.longer_share, _doubled(chosen.main.length)) for name, chosen in named
    ]
    yield from _sways("length", caption, "Longer picked", rows)
    shown: list[Column[Advantage]] = [
        SOURCE,
        parts.rate_column("As they are", rate),
        parts.rate_column("At equal length", lambda row: rate(row, equal_length=True)),
    ]
    for _, chosen in named:
        if equal := _at_equal_length(chosen):
            caption = f"Win rates at equal length, for {who(results, chosen)}"
            name, records = (
                f"{parts.key(results, chosen)}-equal-length",
                [rate(r, True) for r in equal],
            )
            yield Table(name, caption, shown, equal, records, folded=True)


def _sways(name: str, caption: str, title: str, rows: list[_Sway]) -> Blocks:
    def odds(row: _Sway) -> str:
        found = row.log_odds
        if found.estimate is None:
            return ABSENT
        return f"{signed(found.estimate)}\n({interval(found, signed)})"

    shown: list[Column[_Sway]] = [
        text("Evaluator", lambda row: row.evaluator),
        share_column(title, lambda row: row.share),
        Column("Log odds", odds, is_bold=lambda row: is_clear(row.log_odds)),
        Column("p", lambda row: p_value(row.log_odds.p_adjusted)),
    ]
    if measured := [row for row in rows if row.share and row.share.n]:
        yield Table(name, caption, shown, measured)
    yield from parts.reasons("Not tested for {}.", ((r.evaluator, r.log_odds.note) for r in rows))


def flips(rows: list[Flips], suffix: str = "") -> Blocks:
    if not rows:
        return
    shown: list[Column[Flips]] = [
        text("Judge", lambda row: row.judge),
        figure("Flips", lambda row: row.flipped, 0),
        share_column("Share of pairs", lambda row: row.share),
    ]
    caption = "Verdicts that changed, if only to or from a tie, when the replies swapped places."
    if any(row.first_both_times is not None for row in rows):
        shown.append(figure("First won twice", lambda row: row.first_both_times, 0))
        shown.append(figure("Second won twice", lambda row: row.second_both_times, 0))
    yield Table(f"flips{suffix}", caption, shown, rows)
    if merged := [row.judge for row in rows if row.first_both_times is None]:
        said = f"The table merges the orders for {few(merged)}, and does not say which place won."
        yield Text(said, "small")


def paper(results: ChoiceResults) -> Iterator[str]:
    for chosen in results.evaluators:
        effects = {
            "coming first": chosen.main.position,
            "being twice as long": _doubled(chosen.main.length),
        }
        said = [
            f"{what} {_EFFECTS[verdict(e)]} a reply's log odds, {apa.tested(e)}"
            for what, e in effects.items()
            if e.estimate is not None
        ]
        if said:
            yield sentence(f"for {who(results, chosen)}, {'; '.join(said)}")
    yield from on_flips(results.flips)


def on_flips(rows: list[Flips]) -> Iterator[str]:
    for row in rows:
        yield (
            f"The verdict of {row.judge} changed with the order in {row.flipped:,} of "
            f"{row.pairs:,} pairs ({parts.tenths(row.share.value)})."
        )
