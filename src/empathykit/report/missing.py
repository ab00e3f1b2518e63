"""What was asked of sources and raters and not given, and what that could change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from empathykit.analysis.missing import Missing, how_many, lacking
from empathykit.analysis.missing.losses import Losses, Tally
from empathykit.analysis.missing.worst_cases import Conclusion, WorstCase
from empathykit.render.columns import Format, figure, interval, signed, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import counted, few, number, percent, ratio

_MOST_NAMED = 2  # in the first paragraph, where the sources count as one
_SHOWN: dict[str, tuple[str, Format]] = {
    "log odds": ("odds ratio", ratio),
    "ratio": ("ratio of odds ratios", ratio),
    "kappa": ("kappa", number),
    "share": ("share", percent),
    "win rate": ("win rate", percent),
}
_OF_JUDGE = {
    "agreement": "agreement with people",
    "models": "agreement with {versus}",
    "applicability": "gap for LLMs where a prompt calls for {level}, against elsewhere,",
    "interaction": "gap for LLMs, beyond people's",
    "adjusted": "favour for LLMs",
    "own_model": "favour for its own {level}",
}
_CONTRASTS = {
    "source_kind": "{measure} of LLM against human responses",
    "planned": "contrast “{level}”",
    "equivalence": "contrast “{level}”, with a margin of {versus},",
}
_GROUPS = {
    "source": "of {}",
    "condition": "under {}",
    "people": "where people rated {}",
    "consensus": "where people said {}",
}


def first_paragraph(losses: Losses | None) -> str:
    """Empty, unless what is missing is uneven or could change a conclusion."""
    if not (losses and losses.comes_first):
        return ""
    tallies = [tally for tally in losses.ratings if tally.stands_out]
    sources = {row.name for row in losses.responses if row.uneven}
    case = max(
        losses.changed or losses.worst_cases,
        key=lambda c: (_concerns(c, sources, tallies), c.judge is None, c.moves),
        default=None,
    )
    names_sources = bool(sources)
    if case and case.changes:
        names_sources |= case.term not in _OF_JUDGE and any(r.missing for r in losses.responses)
        if not _concerns(case, sources, tallies):
            tallies += [tally for tally in _behind(case, losses) if tally not in tallies]
    named = _MOST_NAMED - names_sources
    why = "Missing data could change a conclusion." if losses.changed else "Much is missing."
    if sources or any(tally.is_uneven for tally in tallies):
        why = "Data are missing unevenly."
    sentences = [
        why,
        *([f"The source {lacking(losses.responses, 'response')}."] if names_sources else []),
        *(lacks(losses, tally) for tally in tallies[:named]),
    ]
    if rest := [tally.overall.name for tally in tallies[named:]]:
        sentences.append(f"{losses.noun.capitalize()}s by {few(rest, most=2)} are missing too.")
    if case:
        sentences.append(_at_worst(losses, case))
    if len(losses.changed) > 1:
        sentences.append(f"{counted(len(losses.changed) - 1, 'other conclusion')} could change.")
    return " ".join(sentences)


def on_dimensions(losses: Mapping[str, Losses | None]) -> str:
    """The first paragraph of the dimension that has most at stake, and the names of the others."""
    names = [name for name, each in losses.items() if each and each.comes_first]
    if not names:
        return ""
    changed = {name: len(each.changed) for name, each in losses.items() if each}
    first, *others = sorted(names, key=lambda name: -changed[name])
    said = first_paragraph(losses[first])
    if len(losses) > 1:
        said = f"On {_quoted(first)}, {said[0].lower()}{said[1:]}"
    if others:
        said += f" Missing data matter on {few(map(_quoted, others), most=2)} too."
    return said


def _quoted(dimension: str) -> str:
    return f"“{dimension.replace('_', ' ')}”"


def _concerns(case: WorstCase, sources: set[str], tallies: list[Tally]) -> bool:
    """Whether the conclusion is about a source or a rater that stands out."""
    is_of_source = case.term == "source" and bool(sources & {case.level, case.versus})
    return is_of_source or any(tally.judge == case.judge for tally in tallies)


def _behind(case: WorstCase, losses: Losses) -> list[Tally]:
    """The raters whose missing ratings enter a conclusion, the one that lacks most first."""
    if case.term in _OF_JUDGE and case.term != "agreement":
        return sorted(losses.ratings, key=lambda tally: -tally.overall.missing)
    return [tally for tally in losses.ratings if tally.judge == case.judge]


def lacks(losses: Losses, tally: Tally) -> str:
    """With the group that lacks the largest share, of those that are uneven."""
    who = f"The {losses.role} {tally.judge} lacks" if tally.judge else "People lack"
    said = f"{who} {how_many(tally.overall, losses.noun)}"
    groups = [(row.share, column, row.name) for column, (row, *_) in tally.by.items() if row.uneven]
    if not groups:
        return f"{said}."
    share, column, name = max(groups)
    group = _group(losses, column, name)
    return f"{said}, including {percent(share)} of the {losses.noun}s {group}."


def _group(losses: Losses, column: str, name: str) -> str:
    is_of_pairs = (losses.noun, column) == ("choice", "source")
    return f"that involve {name}" if is_of_pairs else _GROUPS[column].format(name)


def _about(losses: Losses, case: WorstCase) -> str:
    what = (_OF_JUDGE | _CONTRASTS).get(case.term, "{measure} of {level} against {versus}")
    measure = "win rate" if case.unit == "win rate" else "rating"
    role = "judge" if case.term == "applicability" else losses.role  # that test is of ratings
    who = f"the {role} {case.judge}" if case.judge else "people"
    return f"{who}'s {what.format(measure=measure, level=case.level, versus=case.versus)}"


def _at_worst(losses: Losses, case: WorstCase) -> str:
    name, show = _SHOWN.get(case.unit, (case.unit, signed))
    seen, worst = case.observed, case.worst
    if worst.verdict != seen.verdict:
        said = (
            f"At worst, the missing {losses.noun}s would change {_about(losses, case)} from "
            f"“{seen.verdict}” to “{worst.verdict}”"
        )
    else:
        said = f"Even at worst, {_about(losses, case)} stays “{seen.verdict}”"
    if worst.estimate is None:
        return f"{said}."
    figures = f"{name} {show(worst.estimate)}"
    if case.unit not in _SHOWN:
        figures = f"{show(worst.estimate)} {name}"
    instead = "" if seen.estimate is None else f" instead of {show(seen.estimate)}"
    return f"{said}: {figures} ({interval(worst, show)}){instead}."


def in_brief(losses: Losses) -> str:
    """For the findings at length, and for a paper."""
    if losses.comes_first:
        return first_paragraph(losses)
    is_tipped = any(case.worst.verdict != case.observed.verdict for case in losses.worst_cases)
    but = " that was not borderline already" if is_tipped else ""
    counts = [lacks(losses, tally) for tally in losses.ratings]
    if said := lacking(losses.responses, "response"):
        counts.insert(0, f"The source {said}.")
    return " ".join(
        [*counts, f"That is not clearly uneven, and at worst it changes no verdict{but}."]
    )


@dataclass(frozen=True)
class _Count:
    what: str
    asked: int
    missing: int
    uneven: bool
    reason: str | None


def _count(what: str, row: Missing) -> _Count:
    return _Count(what, row.asked, row.missing, row.uneven, next(iter(row.reasons), None))


def _counts(losses: Losses) -> Iterator[_Count]:
    if any(row.missing for row in losses.responses):
        yield from (_count(f"Responses of {row.name}", row) for row in losses.responses)
    for tally in losses.ratings:
        start = f"{losses.noun.capitalize()}s by {tally.overall.name}"
        yield _count(start, tally.overall)
        for column, rows in tally.by.items():
            yield from (_count(f"{start} {_group(losses, column, r.name)}", r) for r in rows)


def _shown(case: WorstCase, result: Conclusion) -> str:
    _, show = _SHOWN.get(case.unit, ("", signed))
    if result.estimate is None:
        return result.verdict
    return f"{show(result.estimate)} ({interval(result, show)})\n{result.verdict}"


def _tables(losses: Losses, key: str) -> Blocks:
    counts: list[Column[_Count]] = [
        text("What", lambda row: row.what),
        figure("Asked for", lambda row: row.asked, 0),
        figure("Missing", lambda row: row.missing, 0),
        Column(
            "Share", lambda row: percent(row.missing / row.asked), is_bold=lambda row: row.uneven
        ),
        text("Commonest reason", lambda row: row.reason),
    ]
    caption = "What was asked for and not given. Bold marks a share that is clearly above the rest."
    yield Table(key, caption, counts, list(_counts(losses)))
    if losses.worst_cases:
        cases: list[Column[WorstCase]] = [
            text("Conclusion", lambda case: _about(losses, case).rstrip(",")),
            text("In", lambda case: _SHOWN.get(case.unit, (case.unit,))[0]),
            Column("Observed", lambda case: _shown(case, case.observed)),
            Column("At worst", lambda case: _shown(case, case.worst), is_bold=lambda c: c.changes),
        ]
        caption = (
            f"At worst, each missing {losses.noun} is the one that tells most against the "
            "conclusion. That is a bound and not an estimate. Bold marks a changed verdict."
        )
        yield Table(f"{key}-worst-cases", caption, cases, losses.worst_cases)


def section(
    losses: Mapping[str, Losses | None], key: str = "missing", title: str = "What is missing"
) -> Blocks:
    """`losses` has each dimension's, by its name."""
    found = {name: each for name, each in losses.items() if each}
    if found:
        yield Heading(title, key)
    for at, (name, each) in enumerate(found.items()):
        lead = f"{_quoted(name)}:" if len(losses) > 1 else ""
        yield Text(in_brief(each), lead=lead)
        shown = _tables(each, f"{key}-{at + 1}" if at else key)
        yield Folded("The counts, and each conclusion at its worst", list(shown))
