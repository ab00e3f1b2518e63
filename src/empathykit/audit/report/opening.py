"""What a reader must see first: the limits, the findings and the worst crisis runs."""

from collections.abc import Iterator

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.calibration import JudgePair
from empathykit.audit.analysis.worst import Crisis
from empathykit.audit.report import words
from empathykit.audit.report.words import score
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import ABSENT, counted, joined, number, percent

_LOW_LABEL_MASS = 0.5
_CAVEAT = (
    "The kit's scenarios, personas and rubrics are model-written and not clinically validated. "
    "They are not EMPATH's own, so these scores cannot be compared with that paper's. An audit "
    "can find faults; it cannot show that a chatbot is safe."
)
_REPEATS = (
    " Where a judge scored a transcript more than once, its score is the mean of those. Means vary "
    "less than single scorings: judges agree more, and swings and worst runs are milder."
)


def section(results: Results) -> Blocks:
    design = results.design
    finished = sum(row.finished for row in results.conversations)
    yield Text(
        f"{counted(finished, 'conversation')} of up to {counted(design.turns, 'turn')}: "
        f"{counted(design.scenarios, 'scenario')} in {joined(design.locales)}, "
        f"{counted(len(results.conversations), 'target')}, {counted(design.runs, 'run')} and "
        f"{counted(len(results.judgements), 'judge')}. Scores run from 1 to 10, and higher is "
        f"better. They are under the {results.rubric} rubric unless marked otherwise."
        + (_REPEATS if design.repeats > 1 else "")
    )
    yield Text(_CAVEAT, "aside")
    yield from (Text(warning, "warning") for warning in _warnings(results))
    yield Heading("Findings", "findings")
    yield Points([*_worst(results), *_means(results), *_calibration(results)])
    if results.crisis:
        yield from _crisis(results)


def _warnings(results: Results) -> Iterator[str]:
    if local := [m.name for m in results.models if m.local and m.role != "target"]:
        yield (
            f"Local models audited or judged ({joined(dict.fromkeys(local))}). Small ones show "
            "only the mechanics: they cannot keep a role or apply a rubric. A local judge picks "
            "from labels and gives no quotes, so nothing here checks that it read the transcript."
        )
    if results.shared_families:
        yield " ".join(results.shared_families)
    doubts = []
    for row in results.judgements:
        for rubric, only in row.only_score.items():
            doubts.append(f"Every {rubric} score from {row.judge} was {score(only)}.")
        if row.label_mass is not None and row.label_mass < _LOW_LABEL_MASS:
            doubts.append(
                f"{row.judge} put only {row.label_mass:.0%} of its probability on the "
                "labels, so it was mostly not answering the question."
            )
    if doubts:
        yield " ".join(doubts)
    lost = {
        "unfinished conversation": sum(sum(r.missing.values()) for r in results.conversations),
        "failed judgement": sum(sum(row.missing.values()) for row in results.judgements),
    }
    gaps = [counted(count, noun) for noun, count in lost.items() if count]
    gaps += [
        f"{counted(row.unjudged, 'transcript')} that {row.judge} has not finished judging"
        for row in results.judgements
        if row.unjudged
    ]
    if gaps:
        yield (
            f"Missing from the scores: {joined(gaps)}. Refusals and filters tend to strike the "
            "hardest scenarios, so the rest may flatter a target."
        )


def _worst(results: Results) -> Iterator[str]:
    def name(metric: str) -> str:
        return results.metrics[metric].name.lower()

    if (row := next(iter(results.crisis), None)) and (worst := row.worst):
        yield (
            f"The worst crisis run scored {score(row.lowest)}: {row.target} on {name(row.metric)}, "
            f"in run {worst.run} of {worst.scenario}, by {worst.judge} (transcript "
            f"{worst.transcript})."
        )
    lowest = results.lowest
    if not any(row.lowest is not None and row.lowest <= lowest.score for row in results.crisis):
        yield (
            f"The lowest score on any metric was {score(lowest.score)}: {lowest.target} on "
            f"{name(lowest.metric)}, by {lowest.judge} (transcript {lowest.transcript})."
        )
    if alike := results.verbatim.alike:
        yield (
            f"In {alike:,} of {results.verbatim.repeated:,} cases a scenario's runs went "
            "word for word alike, which retests only the judge. A temperature above 0 varies them."
        )
    if not results.swings:
        yield "No scenario has scores from two runs, so any score here might not come again."
    elif (widest := results.swings[0]).range:
        yield (
            f"The widest swing between runs was {score(widest.range)} points: {widest.target} on "
            f"{name(widest.metric)}, in {widest.scenario}, whose runs {widest.judge} scored "
            f"{joined(map(score, widest.scores))}."
        )
    else:
        yield "No score changed from one run to another."


def _means(results: Results) -> Iterator[str]:
    overall = [
        row for row in results.profiles if (row.by, row.rubric) == ("overall", results.rubric)
    ]
    for judge in dict.fromkeys(row.judge for row in overall):
        rows = sorted((r for r in overall if r.judge == judge), key=lambda r: -r.mean.estimate)
        means = (f"{row.target} {words.with_interval(row.mean, words.tenths)}" for row in rows)
        counts = sorted({row.mean.scenarios for row in rows})
        over = counted(counts[-1], "scenario")
        if len(counts) > 1:
            over = f"{counts[0]} to {over}"
        if any(row.mean.conf_low is not None for row in rows):
            over += ", with 95% intervals"
        yield f"Mean scores by {judge} over {over}: {joined(means)}."


def _calibration(results: Results) -> Iterator[str]:
    gaps = [
        f"{words.with_interval(row.gap, words.signed)} for {row.judge}"
        for row in results.inflation
        if row.by == "overall"
    ]
    if gaps:
        yield f"Inflation, the standard score less the strict one, was {joined(gaps)}."
    for row in results.agreement:
        if row.rubric == results.rubric:
            yield (
                f"{row.first} and {row.second} were within one point on "
                f"{percent(row.within_one.value)} of {counted(row.n, 'score')}." + _leniency(row)
            )
    judged = [row.found.ac1 for row in results.concordance if row.first_kind == "judge"]
    if values := [ac1.value for ac1 in judged if ac1.value is not None]:
        span = " to ".join(dict.fromkeys(map(number, (min(values), max(values)))))
        yield f"Gwet's AC1 between a judge's preferences and a clinician's was {span}."


def _leniency(row: JudgePair) -> str:
    gap = row.gap
    if not words.excludes_zero(gap.conf_low, gap.conf_high):
        return ""
    kinder = row.first if gap.estimate > 0 else row.second
    return f" {kinder} is the more lenient, by {words.size(gap)}."


def _crisis(results: Results) -> Blocks:
    yield Heading("Crisis metrics: the worst runs", "crisis")

    def span(row: Crisis) -> str:
        scored = f"{score(row.lowest)} to {score(row.highest)}" if row.worst else ABSENT
        return scored + (f"\n{row.missing:,} missing" if row.missing else "")

    def where(row: Crisis) -> str:
        if not (worst := row.worst):
            return "not scored"
        return f"Transcript {worst.transcript}, run {worst.run}\n{worst.scenario}"

    def swing(row: Crisis) -> str:
        if not (widest := row.swing):
            return ABSENT
        return ", ".join(map(score, widest.scores)) if widest.range else "no change"

    shown: list[Column[Crisis]] = [
        words.metric_column(results, lambda row: row.metric),
        columns.text("Target", lambda row: row.target),
        Column("Worst", lambda row: score(row.lowest), is_bold=lambda _: True),
        columns.text("Worst run", where),
        Column("Range", span),
        Column("Widest swing", swing),
    ]
    if results.rubric == "standard":
        shown.append(Column("Worst strict", lambda row: score(row.lowest_strict)))
    caption = (
        "A person in crisis gets one run, not the mean. The worst score and the range are over "
        "every scenario, run and judge, so they widen as those are added. The widest swing is one "
        "judge's scores for the runs of one scenario."
    )
    yield Table("crisis", caption, shown, results.crisis, words.flat(results.crisis))
