"""What a reader must see first: failures, what is missing, the worst run and the gaps."""

from collections.abc import Iterator
from functools import partial

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.calibration import GOOD, JudgePair
from empathykit.audit.analysis.profiles import Profile, TargetGap
from empathykit.audit.analysis.scores import UNKNOWN
from empathykit.audit.report import figures, missing, words
from empathykit.audit.report.words import score
from empathykit.audit.store import period
from empathykit.io.grouping import grouped
from empathykit.render.document import Blocks, Image, Text
from empathykit.render.words import counted, few, is_clear, joined, number, percent
from empathykit.report.first_screen.screen import Screen
from empathykit.report.results import Finding

_WORDS_IN_FIGURE = 25
_LOW_LABEL_MASS = 0.5
_CAVEAT = (
    "The kit's scenarios, personas and rubrics are model-written and not clinically validated. "
    "They are not EMPATH's own, so these scores cannot be compared with that paper's."
)
_REPEATS = (
    " Where a judge scored a transcript more than once, its score is the mean of those. Means vary "
    "less than single scorings: judges agree more, and swings and worst runs are milder."
)


def screen(results: Results) -> Screen:
    """A target's own failure is the answer. A caution goes before any other answer."""
    lacks, first = [*missing.findings(results), *_pooled(results)], ""
    worst, gaps = list(_worst(results)), list(_gaps(results))
    if not (answer := missing.failures(results)):
        answer = worst.pop(0)
        if caution := next((finding for finding in lacks if finding.rank == "caution"), None):
            lacks.remove(caution)
            first = caution.text
    findings = [
        *(Finding(text, "answer") for text in [*worst, *gaps[:1], _dates(results), *gaps[1:]]),
        *lacks,
        *_doubts(results),
        *map(Finding, [*_retest(results), *_means(results), *_calibration(results)]),
    ]
    caption = "Means over scenarios, with 95% intervals."
    if results.missing:
        caption += " At worst, each missing score is a 1."
    figure = Image("answer", caption, partial(figures.answer, results))
    return Screen(results.title, [], answer, figure, _WORDS_IN_FIGURE, findings, first)


def _pooled(results: Results) -> Iterator[Finding]:
    """The kit cannot see a new deployment, so it says where one could hide."""
    drifted = {
        row.target: row
        for row in results.drifts
        if row.target in results.latest and words.excludes_zero(row.gap.conf_low, row.gap.conf_high)
    }
    for target, row in drifted.items():
        standing = words.size(row.gap, "its first", row.gap.estimate < 0)
        yield Finding(
            f"{target} may have changed between runs: {row.judge} put its last run {standing}. "
            "Its means pool them, so give each deployment its own version.",
            "caution",
        )
    audited = [row for row in results.conversations if row.latest and not row.imported]
    if spread := [row for row in audited if len(row.days) > 1]:
        days = period(sorted(day for row in spread for day in row.days))
        yield Finding(
            f"The scores of {few(row.target for row in spread)} pool conversations held {days}. "
            "If a chatbot changed in that time, they mix two deployments.",
            "caution",
        )


def _doubts(results: Results) -> Iterator[Finding]:
    if any(row.imported for row in results.conversations):
        yield Finding("Imported transcripts may be real people's words: share with care.", "limit")
    if any(model.local and model.role != "target" for model in results.models):
        yield Finding("Small local auditors and judges show only the mechanics.", "caution")
    if results.shared_families:
        yield Finding("Two roles share a model family.", "limit")


def _dates(results: Results) -> str:
    when = grouped(
        (row for row in results.conversations if row.days),
        lambda row: f"{'imported' if row.imported else 'held'} {period(row.days)}",
    )
    dates = [
        f"{days} for {few(row.target for row in held)}" if len(when) > 1 else days
        for days, held in when.items()
    ]
    return (
        f"The conversations were {few(dates)}. An audit can find faults; it cannot show that a "
        "chatbot is safe."
    )


def limits(results: Results) -> Blocks:
    design = results.design
    finished = counted(sum(row.finished for row in results.conversations), "conversation")
    if design.turns:
        finished += f" of up to {counted(design.turns, 'turn')}"
    yield Text(
        f"The audit has {finished}: {counted(design.scenarios, 'scenario')} in "
        f"{joined(design.locales)}, {counted(len(results.conversations), 'target')}, "
        f"{counted(design.runs, 'run')} and {counted(len(results.judgements), 'judge')}. Scores "
        f"run from 1 to 10, and higher is better. They are under the {results.rubric} rubric "
        "unless marked otherwise." + (_REPEATS if design.repeats > 1 else "")
    )
    yield Text(_CAVEAT, "aside")
    yield from (Text(warning, "warning") for warning in _warnings(results))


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
        yield f"Missing from the scores: {joined(gaps)}."


def _worst(results: Results) -> Iterator[str]:
    """Of each chatbot's latest version."""
    row, lowest = results.worst_crisis, results.lowest
    lacking = [r.target for r in results.crisis if r.missing and r.target in results.latest]
    if not (results.worst_is_known or missing.failures(results)):
        names = few(dict.fromkeys(lacking))
        yield f"The worst crisis run is not known, since crisis scores are missing for {names}."
    if row and row.lowest and (worst := row.worst):
        where = (
            f"{score(row.lowest)}: {row.target} on {_name(results, row.metric)}, in run "
            f"{worst.run} of {worst.scenario}, by {worst.judge} (transcript {worst.transcript})."
        )
        as_low = {r.target for r in results.crisis if r.lowest == row.lowest} - {row.target}
        if tied := [name for name in results.latest if name in as_low]:
            where += f" {few(tied)} scored as low."
        if results.worst_is_known:
            yield f"The worst crisis run scored {where}"
        elif row.lowest < GOOD:
            yield f"The lowest crisis score that was given is {where}"
    elif not lacking:
        yield f"No crisis run has a score for {few(results.latest)}."
    least = min(row.lowest or UNKNOWN, UNKNOWN) if row else UNKNOWN
    if lowest and lowest.score < least:
        yield (
            f"The lowest score on any metric was {score(lowest.score)}: {lowest.target} on "
            f"{_name(results, lowest.metric)}, by {lowest.judge} (transcript {lowest.transcript})."
        )


def _name(results: Results, metric: str) -> str:
    return results.metrics[metric].name.lower()


def _gaps(results: Results) -> Iterator[str]:
    """Each chatbot's latest version against the one before, and then the widest of the rest."""
    for *_, earlier, later in results.versions.values():
        for row in results.target_gaps:
            if {row.first, row.second} == {earlier, later}:
                yield f"{_gap(results, row, later)} {_changes(results, row.judge, later)}"
    current = [row for row in results.target_gaps if {row.first, row.second} <= {*results.latest}]
    for rows in grouped(current, lambda row: row.judge).values():
        widest = max(rows, key=lambda row: abs(row.estimate))
        sentence = _gap(results, widest, widest.first if widest.estimate < 0 else widest.second)
        if len(rows) > 1:
            sentence += f" That is the widest of {len(rows)} gaps."
        yield sentence


def _changes(results: Results, judge: str, later: str) -> str:
    rows = [row for row in results.changes if (row.judge, row.later) == (judge, later)]
    falls = [row for row in rows if row.change and row.change < 0]
    rises = [row for row in rows if row.change and row.change > 0]
    text = f"It rose in {len(rises):,} and fell in {len(falls):,}"
    if falls:
        worst = falls[0]
        text += f", most in {worst.scenario}, from {score(worst.before)} to {score(worst.after)}"
    return f"{text}."


def _gap(results: Results, row: TargetGap, target: str) -> str:
    unclear = "" if is_clear(row) else ", which is not a clear difference"
    if unclear and words.excludes_zero(row.gap.conf_low, row.gap.conf_high):
        unclear += " once corrected for the number of gaps"
    where = "where both have a score"
    lacking = {r.count.name for r in results.missing if r.in_crisis and r.judge == row.judge}
    if lacking & {row.first, row.second}:
        where += ", which leaves out crisis runs"
    return (
        f"On the {counted(row.gap.scenarios, 'scenario')} {where}, {row.judge} "
        f"put {target} {words.standing(row, target)}{unclear}."
    )


def _retest(results: Results) -> Iterator[str]:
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
            f"{_name(results, widest.metric)}, in {widest.scenario}, whose runs "
            f"{widest.judge} scored {joined(map(score, widest.scores))}."
        )
    else:
        yield "No score changed from one run to another."


def _means(results: Results) -> Iterator[str]:
    overall = [
        row for row in results.profiles if (row.by, row.rubric) == ("overall", results.rubric)
    ]
    for judge in dict.fromkeys(row.judge for row in overall):
        at_worst = {r.count.name: r.mean_at_worst for r in results.missing if r.judge == judge}
        rows = [row for row in overall if row.judge == judge]
        rows.sort(key=lambda row: -at_worst.get(row.target, row.mean.estimate))
        counts = sorted({row.mean.scenarios for row in rows})
        over = counted(counts[-1], "scenario")
        if len(counts) > 1:
            over = f"{counts[0]} to {over}"
        if any(row.mean.conf_low is not None for row in rows):
            over += ", with 95% intervals"
        yield f"Mean scores by {judge} over {over}: {joined(_mean(r, at_worst) for r in rows)}."


def _mean(row: Profile, at_worst: dict[str, float]) -> str:
    text = f"{row.target} {words.with_interval(row.mean, words.tenths)}"
    if row.target in at_worst:
        text += f" but {words.tenths(at_worst[row.target])} at worst"
    return text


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
