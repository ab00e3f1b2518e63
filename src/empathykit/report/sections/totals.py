"""How a total was made, and how well its parts hang together."""

from collections.abc import Sequence

from empathykit.analysis.agreement.results import Measure
from empathykit.analysis.rows import or_nan
from empathykit.analysis.scales.reliability import RUNS, Part, Reliability
from empathykit.analysis.scales.totals import Score
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import joined, number
from empathykit.report.results import Finding, Results, Supplement

_ACCEPTABLE = 0.7  # the usual bound for alpha


def findings(results: Results) -> list[Finding]:
    return _findings(results.total) if results.total else []


def section(results: Results) -> Blocks:
    if results.total:
        yield Heading("The total", "totals")
        yield from _blocks(results.total, "total")


def on_overview(scores: Sequence[Score]) -> Supplement:
    blocks = [
        block for at, score in enumerate(scores, 1) for block in _blocks(score, f"total-{at}")
    ]
    said = [found for score in scores for found in _findings(score)]
    by_name = {score.name: score for score in scores}
    return Supplement("totals", by_name, said, [Heading("Totals", "totals"), *blocks], "study")


def methods(results: Results) -> list[str]:
    if not (score := results.total):
        return []
    sentences = [_recipe(score)]
    for found in score.reliability[:1]:
        if found.alpha.value is not None:
            omega = (
                "" if found.omega.value is None else f", and McDonald's omega {_value(found.omega)}"
            )
            sentences.append(f"Cronbach's alpha was {_value(found.alpha)}{omega}.")
    return sentences


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _value(found: Measure) -> str:
    if found.low is None:
        return number(found.value)
    return f"{number(found.value)} ({number(found.low)} to {number(found.high)})"


def _recipe(score: Score) -> str:
    turned = f", with {joined(map(_spoken, score.reversed))} reversed" if score.reversed else ""
    return (
        f"The score “{_spoken(score.name)}” is the {score.combine} of "
        f"{joined(map(_spoken, score.of))}{turned}."
    )


def _findings(score: Score) -> list[Finding]:
    """Of the people, or else of the first judge."""
    name = _spoken(score.name)
    if not score.complete:
        return [Finding(f"Nobody rated a response on every part of {name}.", "caution")]
    found = score.reliability[0]
    if found.alpha.value is None:
        return []
    alpha = f"alpha {_value(found.alpha)}"
    if against := [part.dimension for part in found.parts if or_nan(part.with_the_rest) < 0]:
        said = (
            f"The parts of {name} pull against each other ({alpha}). Check whether "
            f"{joined(map(_spoken, against))} should be reversed."
        )
        return [Finding(said, "caution")]
    if found.alpha.value < _ACCEPTABLE:
        said = f"The parts of {name} hang together weakly: {alpha}. Read each dimension too."
        return [Finding(said, "caution")]
    omega = "" if found.omega.value is None else f", omega {_value(found.omega)}"
    return [Finding(f"The parts of {name} hang together: {alpha}{omega}.")]


def _blocks(score: Score, key: str) -> Blocks:
    said = f"{_recipe(score)} It runs from {score.bounds[0]:g} to {score.bounds[1]:g}."
    if score.incomplete:
        said += (
            f" A rater who skipped a part gives that response no score: {score.incomplete:,} of "
            f"{score.incomplete + score.complete:,} times."
        )
    yield Text(said)
    if not score.reliability:
        return
    shown: list[Column[Reliability]] = [
        text("Rated by", lambda row: row.judge or "people"),
        figure("Scores", lambda row: row.n, 0),
        Column("Alpha", lambda row: _value(row.alpha)),
        Column("Omega", lambda row: _value(row.omega)),
        figure("Alpha within raters", lambda row: row.alpha_within_raters),
    ]
    reasons = dict.fromkeys(m.note for r in score.reliability for m in (r.alpha, r.omega) if m.note)
    caption = " ".join(["Reliability, with 95% intervals.", *reasons])
    yield Table(key, caption, shown, score.reliability)
    first = score.reliability[0]
    parts: list[Column[Part]] = [
        text("Part", lambda row: _spoken(row.dimension)),
        figure("Correlation with the rest", lambda row: row.with_the_rest),
        figure("Loading", lambda row: row.loading),
        figure("Alpha without it", lambda row: row.alpha_without),
    ]
    method = Text(
        "Cronbach's alpha and McDonald's omega take each rater's answers about each response as "
        "one case, so raters' leniency raises them. Alpha within raters removes each rater's means "
        "first. Omega is from a one-factor model, by maximum likelihood. The intervals are "
        f"percentiles of {RUNS} bootstrap samples of the raters, or of the prompts if there are "
        "under ten raters. These figures do not say whether raters agree with each other."
    )
    caption = f"Each part after any reversal, as rated by {first.judge or 'people'}."
    tables = [Table(f"{key}-parts", caption, parts, first.parts)] if first.parts else []
    yield Folded("Each part, and the method", [*tables, method])
