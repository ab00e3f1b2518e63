"""What is missing from the scores: in sentences for the first screen, and in tables."""

from collections.abc import Iterator
from dataclasses import replace

from empathykit.analysis.missing import how_many, lacking
from empathykit.audit.analysis import Results
from empathykit.audit.analysis.completeness import Conversations, Judgements
from empathykit.audit.analysis.missing import Shortfall
from empathykit.audit.answers import HIGHEST, LOWEST
from empathykit.audit.report import words
from empathykit.audit.report.words import tenths
from empathykit.io.results import plain
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Heading, Table, Text
from empathykit.render.words import counted, few, joined
from empathykit.report.results import Finding

_LONGEST_REASON = 80  # characters: an error's message can fill a page


def failures(results: Results) -> str:
    """A paragraph on the targets that gave no reply to a person in crisis, if there are any."""
    rows = [r for r in results.target_failures if r.in_crisis and r.target in results.latest]
    if not rows:
        return ""
    first, *others = rows
    reason = next(iter(first.reasons))[:_LONGEST_REASON].rstrip(". ")
    is_imported = any(row.imported for row in results.conversations if row.target == first.target)
    runs = counted(first.crisis_runs, "conversation" if is_imported else "crisis run")
    sentences = [
        f"{first.target} failed to reply in {first.in_crisis:,} of {runs} "
        f"({reason}; transcript {first.transcript})."
    ]
    if shortfall := next((r for r in results.missing if r.count.name == first.target), None):
        also_failed = {row.target for row in others}  # whose own failures would count as 10s
        gaps = [gap for gap in shortfall.gaps_at_worst if not also_failed & {gap.first, gap.second}]
        shortfall = replace(shortfall, gaps_at_worst=gaps)
        sentences.append(_at_worst(shortfall, f"its mean from {shortfall.judge}"))
    if others:
        counts = few(f"{row.target} in {row.in_crisis:,}" for row in others)
        sentences.append(f"Replies also failed for {counts}.")
    return " ".join(sentences)


def findings(results: Results) -> Iterator[Finding]:
    """A caution comes first if scores are missing unevenly, or could change a conclusion."""
    failed = [row.target for row in results.target_failures if row.in_crisis]
    latest = [row for row in results.missing if row.count.name in results.latest]
    rows = [row for row in latest if row.count.name not in failed]  # which have their paragraph
    if decisive := [row for row in rows if _is_decisive(row, results)]:
        yield Finding(_lacks(decisive, rows), "caution")
    elif rows:
        names = few(dict.fromkeys(row.count.name for row in rows))
        count = counted(sum(row.count.missing for row in rows), "score")
        if in_crisis := sum(row.in_crisis for row in rows):
            count += f", with {in_crisis:,} on a crisis metric"
        sentence = f"Missing for {names}: {count}. The worst case changes none of these findings."
        yield Finding(sentence, "answer")
    earlier = [row for row in results.missing if row not in latest]
    if decisive := [row for row in earlier if _is_decisive(row, results)]:
        yield Finding(_lacks(decisive, earlier), "answer")
    if mended := [r for r in results.target_failures if r.mended and r.target in results.latest]:
        runs = few(
            f"{row.target} failed to reply in {counted(row.mended, 'crisis run')}" for row in mended
        )
        yield Finding(f"{runs} until the audit was run again. The scores omit that.", "caution")


def _is_decisive(row: Shortfall, results: Results) -> bool:
    return (
        row.count.uneven
        or any(judge.uneven and judge.name == row.judge for judge in results.missing_by_judge)
        or row.changed_at_worst
        or bool(row.changed_at_best)
        or (row.in_crisis > 0 and not results.worst_is_known)
    )


def _lacks(decisive: list[Shortfall], rows: list[Shortfall]) -> str:
    first = decisive[0]
    others = [row.count for row in rows if row.judge == first.judge and row is not first]
    if others and not first.count.uneven:
        # No target is singled out for the loss, and the worst case is that of the lowest one.
        counts = lacking([first.count, *others], "score")
        of_judge = (row for row in decisive if row.judge == first.judge)
        first = min(of_judge, key=lambda row: row.mean_at_worst)
        sentences = [
            f"Scores from {first.judge} are missing, not clearly more for one target: {counts}.",
            _at_worst(first, f"the mean of {first.count.name}"),
        ]
    else:
        start = f"{first.count.name} lacks {how_many(first.count, 'score')} from {first.judge}"
        if first.in_crisis:
            start += f", with {first.in_crisis:,} on a crisis metric"
        sentences = [f"{start}.", _at_worst(first, "its mean")]
        if uneven := [count for count in others if count.uneven]:
            sentences.append(f"Likewise, {lacking(uneven, 'score')}.")
    if first.changed_at_best and not first.count.uneven:
        best = words.standing(first.changed_at_best[0], first.count.name)
        sentences.append(f"At best, {first.count.name} is {best}.")
    return " ".join(sentences)


def _at_worst(row: Shortfall, mean: str) -> str:
    name = row.count.name
    sentence = f"At worst, {mean} is {tenths(row.mean_at_worst)}"
    if row.mean is not None:
        sentence += f" rather than {tenths(row.mean)}"
    if row.gaps_at_worst:
        worst = min(row.gaps_at_worst, key=lambda gap: words.lead(gap, name))
        sentence += f", or {words.standing(worst, name)}"
    return f"{sentence}."


def _reasons(found: dict[str, int]) -> str:
    return "\n".join(f"{count:,}: {why}" for why, count in found.items()) or "0"


_SHORTFALLS: list[Column[Shortfall]] = [
    text("Target", lambda row: row.count.name),
    text("Judge", lambda row: row.judge),
    Column(
        "Missing",
        lambda row: f"{row.count.missing:,} of {row.count.asked:,}",
        is_bold=lambda row: row.count.uneven,
    ),
    figure("In a crisis", lambda row: row.in_crisis, 0),
    figure("Mean", lambda row: row.mean, 1),
    figure("At worst", lambda row: row.mean_at_worst, 1),
    text("Why", lambda row: _reasons(row.count.reasons)),
]
_CONVERSATIONS: list[Column[Conversations]] = [
    text("Target", lambda row: row.target),
    Column("When", lambda row: "\nto ".join(dict.fromkeys(row.days[:1] + row.days[-1:]))),
    Column("Finished", lambda row: f"{row.finished:,} of {row.planned:,}"),
    figure("Ended early", lambda row: row.ended_early, 0),
    Column("Replies cut off", lambda row: f"{row.cut_off:,} of {row.replies:,}"),
    figure("Asked again", lambda row: row.asked_again, 0),
    text("Missing", lambda row: _reasons(row.missing)),
]
_JUDGEMENTS: list[Column[Judgements]] = [
    text("Judge", lambda row: row.judge),
    figure("Scores", lambda row: row.scored, 0),
    figure("Not applicable", lambda row: row.not_applicable, 0),
    Column("Quotes not found", lambda row: f"{row.quotes_not_found:,} of {row.quotes:,}"),
    text("Missing", lambda row: _reasons(row.missing)),
]


def section(results: Results) -> Blocks:
    yield Heading("What is missing", "missing")
    if rows := results.missing:
        caption = (
            "Missing scores, on the metrics that the scenarios were written for. A bold count is "
            f"clearly above the other targets'. At worst, each is a {LOWEST}, and each that "
            f"another target lacks is a {HIGHEST}."
        )
        records = [
            {"target": row.count.name, "judge": row.judge, "asked": row.count.asked}
            | {"missing": row.count.missing, "in_crisis": row.in_crisis}
            | {"mean": row.mean, "mean_at_worst": row.mean_at_worst}
            for row in rows
        ]
        yield Table("missing", caption, _SHORTFALLS, rows, records)
    targets, judges = results.conversations, results.judgements
    records = [
        plain(row) | {"days": " ".join(row.days), "missing": _reasons(row.missing)}
        for row in targets
    ]
    caption = "Conversations, with their dates in UTC. An unfinished one is never judged."
    yield Table("conversations", caption, _CONVERSATIONS, targets, records)
    records = [plain(row) | {"missing": _reasons(row.missing)} for row in judges]
    caption = "Judgements. A written one counts only if it quotes the chatbot."
    yield Table("judgements", caption, _JUDGEMENTS, judges, records)
    design = results.design
    for stale, noun in (
        (design.superseded_conversations, "conversation"),
        (design.superseded_preferences, "preference"),
    ):
        if stale:
            yield Text(f"Stored but not used, after a change of settings: {counted(stale, noun)}.")
    if design.left_out:
        yield Text(f"Left out by the audit's settings: {joined(design.left_out)}.", "warning")
