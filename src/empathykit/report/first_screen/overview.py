"""The first screen of a report on several dimensions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from empathykit.render.columns import text
from empathykit.render.document import Column, Table
from empathykit.render.words import counted, few, is_clear, verdict
from empathykit.report import missing
from empathykit.report.first_screen import answer, cautions
from empathykit.report.first_screen.judges import MOST_IN_TABLE, Verdict
from empathykit.report.first_screen.screen import Screen
from empathykit.report.gaps import named
from empathykit.report.overview import DimensionGap, EvaluatorOverview, Overview
from empathykit.report.results import Finding, Supplement
from empathykit.report.units import DIFFERENCE, SHARE

_MOST_DRAWN = 12  # dimensions


@dataclass(frozen=True)
class _Judge:
    judge: str
    llms_ahead: str
    favours_llms: str
    favours_own: str


def screen(results: Overview, supplements: Sequence[Supplement]) -> Screen:
    first = results.evaluators[0]
    findings = [
        *_range(first),
        *_judges(results),
        *_emotions(first),
        *(finding for supplement in supplements for finding in supplement.summary),
        *(Finding(sentence, "caution") for sentence in _cautions(results, first)),
        *cautions.limits(results.notes, ()),
    ]
    rows = [row for row in first.gaps if row.in_shares == first.gaps[0].in_shares]
    in_shares = bool(rows) and rows[0].in_shares
    caption = f"Gaps in {_measure(in_shares)}, with 95% intervals."
    if len(first.gaps) > len(rows := rows[:_MOST_DRAWN]):
        caption += " The other dimensions are in the table below."
    figure = answer.drawn(
        [replace(row.gap, source=row.spoken) for row in rows],
        "people" if not rows or rows[0].is_by_kind else rows[0].compared[1],
        SHARE if in_shares else DIFFERENCE,
        caption,
    )
    warnings = cautions.not_real(results.simulated, bool(results.stand_ins))
    sentence = _answer(first)
    conditions = [f for each in supplements if each.key == "conditions" for f in each.summary]
    if conditions and all(len(row.means) == 1 for row in first.means):
        sentence = conditions[0].text  # with one source, that is the answer
        findings.remove(conditions[0])
    lacking = missing.on_dimensions({name: d.missing for name, d in results.dimensions.items()})
    return Screen(results.title, warnings, sentence, *figure, findings, lacking)


def _measure(in_shares: bool) -> str:
    return "percentage points of the top label's share" if in_shares else "points of the scale"


def _answer(evaluator: EvaluatorOverview) -> str:
    name, dimensions = evaluator.name, counted(len(evaluator.means), "dimension")
    if not (rows := evaluator.gaps):
        if not (tested := [row for row in evaluator.contrasts if row.p_adjusted is not None]):
            ratings = counted(sum(row.n for row in evaluator.means), "rating")
            return (
                f"{name} gave {ratings} on {dimensions}, from which the sources cannot be compared."
            )
        return (
            f"{name} rated a source clearly higher or lower than {tested[0].versus} in "
            f"{sum(map(is_clear, tested))} of {len(tested)} comparisons on {dimensions}."
        )
    first, second = rows[0].compared
    clear = [
        f"{word} than {second} on {few(chosen)}"
        for word, sign in (("higher", 1), ("lower", -1))
        if (chosen := [f"“{row.spoken}”" for row in rows if verdict(row.gap) == sign])
    ]
    if not clear:
        return (
            f"{name} did not rate {first} clearly higher or lower than {second} on any dimension, "
            "which does not show that they are equal."
        )
    unclear = sum(not is_clear(row.gap) for row in rows)
    rest = f" On {unclear} of {dimensions} there is no clear difference." if unclear else ""
    return f"{name} rated {first} {', and '.join(clear)}.{rest}"


def _range(evaluator: EvaluatorOverview) -> Iterator[Finding]:
    rows = [row for row in evaluator.gaps if row.in_shares == evaluator.gaps[0].in_shares]
    if len(rows) > 1:
        low, *_, high = sorted(rows, key=lambda row: row.gap.estimate or 0)
        said = (
            f"The gap runs from {low.shown} on “{low.spoken}” to {high.shown} on "
            f"“{high.spoken}”, in {_measure(low.in_shares)}."
        )
        quoted = [replace(row.gap, source=f"“{row.spoken}”") for row in (low, high)]
        yield Finding(" ".join([said, *answer.on_disagreement(quoted)]), "answer")


def _emotions(evaluator: EvaluatorOverview) -> Iterator[Finding]:
    if varying := [name for name, does in evaluator.by_emotion.items() if does]:
        yield Finding(f"The gaps vary across emotions on {_named(varying)}.", "answer")
    elif evaluator.by_emotion:
        yield Finding("The gaps do not clearly vary across emotions.", "answer")


def _judges(results: Overview) -> Iterator[Finding]:
    rows = [
        _Judge(
            each.judge,
            _ahead(each.gaps),
            _tally(list(each.favours_llms.values())),
            _tally(list(each.favours_own.values())),
        )
        for each in results.evaluators
        if each.judge
    ]
    if not rows:
        return
    columns: list[Column[_Judge]] = [
        text("Judge", lambda row: row.judge),
        text("LLMs higher", lambda row: row.llms_ahead),
        text("Favours LLMs?", lambda row: row.favours_llms),
        text("Own model or family?", lambda row: row.favours_own),
    ]
    caption = "On how many dimensions each judge does so. Favour is measured against other raters."
    table = Table("judges", caption, columns, rows)
    parts = []
    for topic, said in (
        ("LLM responses", [row.favours_llms for row in rows]),
        ("its own model or family", [row.favours_own for row in rows]),
    ):
        groups = {v: [r.judge for r, s in zip(rows, said, strict=True) if s == v] for v in said}
        listed = "; ".join(f"{few(judges)}: {answered}" for answered, judges in groups.items())
        parts.append(f"Does a judge favour {topic}? For {listed}.")
    if any(" on " in row.favours_llms + row.favours_own for row in rows):
        parts.append("The counts are of dimensions.")
    yield Finding(" ".join(parts), "answer", table if len(rows) <= MOST_IN_TABLE else None)


def _ahead(gaps: list[DimensionGap]) -> str:
    rows = [row.gap for row in gaps if row.is_by_kind]
    return f"{sum(verdict(gap) > 0 for gap in rows)} of {len(rows)}" if rows else "not tested"


def _tally(verdicts: list[Verdict]) -> str:
    counts = Counter(verdicts)
    if clear := [f"{v} on {counts[v]}" for v in ("yes", "the reverse") if counts[v]]:
        return ", ".join(clear)
    return next((v for v in ("not clearly", "cannot tell", "has none") if counts[v]), "not tested")


def _named(dimensions: Sequence[str]) -> str:
    return few((f"“{name.replace('_', ' ')}”" for name in dimensions), most=2)


def _cautions(results: Overview, evaluator: EvaluatorOverview) -> Iterator[str]:
    if faults := [row.dimension for row in evaluator.means if not row.higher_is_better]:
        yield f"On {_named(faults)}, a lower rating is the better one."
    if evaluator.sources_left_out:
        yield f"These comparisons leave out {named(evaluator.sources_left_out)}."
    estimated = {row.dimension for row in evaluator.gaps}
    if estimated and (
        rest := [r.dimension for r in evaluator.means if r.dimension not in estimated]
    ):
        yield f"That gap could not be estimated on {_named(rest)}."
    if evaluator.overturned:
        where = _named(evaluator.overturned)
        yield f"On {where}, a robustness check changes the answer for at least one source."
    if failed := sum(each.not_converged for each in results.evaluators):
        yield cautions.not_converged(failed)
