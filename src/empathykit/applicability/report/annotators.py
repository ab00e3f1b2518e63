"""How far the annotators agree, in sentences, tables and figures."""

from collections.abc import Mapping
from functools import partial

from empathykit.applicability.analysis.annotators import (
    ADDS,
    OMITS,
    SPREAD,
    THIS_DIMENSION,
    AnnotatorSummary,
    CueComparison,
    CueDisagreements,
    CueSet,
    Pair,
    PanelAgreement,
)
from empathykit.applicability.framework import TITLES, label
from empathykit.applicability.report import figures
from empathykit.io.results import plain
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text
from empathykit.render.words import counted, number, percent

_ANNOTATORS: list[Column[AnnotatorSummary]] = [
    columns.text("Annotator", lambda row: row.annotator),
    columns.figure("Queries", lambda row: row.labelled, 0),
    Column("Applicable", lambda row: percent(row.applicable)),
]
_PASSES: list[Column[AnnotatorSummary]] = [
    columns.figure("Stability", lambda row: row.stability),
    Column("Unanimous", lambda row: percent(row.unanimous)),
    columns.figure("No majority", lambda row: row.no_majority, 0),
]
_ODD_CUES: list[Column[AnnotatorSummary]] = [
    columns.figure("Contrary cues", lambda row: row.contrary_cues, 0),
    columns.figure("Unknown cues", lambda row: row.unknown_cues, 0),
]
_KAPPA: list[Column[Pair]] = [
    columns.figure("Queries", lambda row: row.n, 0),
    Column("Agree", lambda row: percent(row.agree / row.n if row.n else None)),
    columns.figure("Kappa", lambda row: row.kappa, 3),
    Column("95% interval", lambda row: columns.interval(row, number)),
]
_PAIR: list[Column[Pair]] = [
    columns.text("Annotator", lambda row: row.first),
    columns.text("With", lambda row: row.second),
]
_MODEL: list[Column[Pair]] = [
    columns.text("Model", lambda row: row.second),
    columns.text("Consensus on", lambda row: row.queries),
]


def _kappa(row: Pair) -> str:
    if not row.n:
        return "on no query, since they have none in common"
    agreed = f"on {row.agree:,} of {counted(row.n, 'query', 'queries')}"
    if row.kappa is None:
        return f"{agreed} (kappa is {row.note})"
    interval = "" if row.conf_low is None else f", {columns.interval(row, number)}"
    return f"{agreed} (kappa {number(row.kappa, 3)}{interval})"


def _agree(row: Pair) -> str:
    return f"{row.first} and {row.second} agree {_kappa(row)}."


def summary(found: Mapping[str, PanelAgreement]) -> list[str]:
    points = []
    for key, panel in found.items():
        said = []
        if (alpha := panel.alpha) and alpha.value is not None:
            said.append(f"Among the people, Krippendorff's alpha is {number(alpha.value, 3)}.")
        elif panel.people:
            said.append(_agree(panel.people[0]))
        for row in panel.against_people:
            where = "Where they have one on both dimensions, it agrees"
            if row.queries == THIS_DIMENSION:
                where = f"{row.second} agrees with the people's consensus"
            said.append(f"{where} {_kappa(row)}.")
        if not panel.against_people:
            said += map(_agree, panel.between_models)
        points.append(f"{TITLES[key]}: " + (" ".join(said) or "no two annotators share a query."))
    return points


def sections(found: Mapping[str, PanelAgreement]) -> Blocks:
    for key, panel in found.items():
        slug = key.replace("_", "-")
        yield Heading(TITLES[key], slug)
        yield _annotators(slug, panel.annotators)
        yield from _agreement(slug, panel)
        for at, (name, parts) in enumerate(panel.models.items(), 1):
            yield from _cues(key, f"{slug}-model-{at}", name, parts)
        if not panel.models and panel.people:
            yield from _cues(key, f"{slug}-people", None, panel.people_alone)


def _annotators(slug: str, rows: list[AnnotatorSummary]) -> Table[AnnotatorSummary]:
    shown, caption = list(_ANNOTATORS), "The annotators."
    if any(row.stability is not None or row.no_majority for row in rows):
        shown += _PASSES
        caption += " Stability is the mean share of a query's passes that give its commoner label."
    if any(row.contrary_cues or row.unknown_cues for row in rows):
        shown += _ODD_CUES
        caption += " A contrary cue supports the other label; those are left out of the figures."
    return Table(f"{slug}-annotators", caption, shown, rows)


def _agreement(slug: str, panel: PanelAgreement) -> Blocks:
    def table(name: str, caption: str, whose: list[Column[Pair]], rows: list[Pair]) -> Blocks:
        notes = columns.notes(f"A dash marks: {row.note}." for row in rows if row.note)
        if rows:
            yield Table(f"{slug}-{name}", caption + notes, whose + _KAPPA, rows)

    caption = "Cohen's kappa between people, with bootstrap intervals over queries."
    if panel.pairs_of_people > len(panel.people):
        caption += f" These {len(panel.people)} of {panel.pairs_of_people:,} pairs overlap most."
    yield from table("people", caption, _PAIR, panel.people)
    if panel.against_people:
        counts = panel.consensus
        alone = (
            f", {counts.one_person:,} of them from one person alone" if counts.one_person else ""
        )
        yield Text(
            f"Of the {counts.labelled:,} queries that people labelled, {counts.agreed:,} "
            f"have a consensus, meaning a majority{alone}. Those are the clearer queries, so a "
            "model's kappa on them is not on a par with the kappa between people."
        )
    caption = "Each model against the people's consensus."
    yield from table("consensus", caption, _MODEL, panel.against_people)
    yield from table("models", "Between models.", _PAIR, panel.between_models)


def _cues(dimension: str, slug: str, model: str | None, found: CueComparison) -> Blocks:
    def count(kind: str) -> Column[CueDisagreements]:
        return columns.figure(figures.KINDS[kind], lambda row: row.counts[kind], 0)

    yield Heading(f"People and {model}" if model else "The people's cues")
    counts, rows = found.disagreements, found.by_cue
    words = (
        f"Of {counted(found.n, 'query', 'queries')}, people differ among themselves on "
        f"{counts[SPREAD]:,} (annotator spread)."
    )
    if model:
        words += (
            f" Where they are of one mind, {model} alone finds empathy called for on "
            f"{counts[ADDS]:,} (LLM adds), and alone finds it not called for on "
            f"{counts[OMITS]:,} (LLM omits)."
        )
    yield Text(words)
    if any(any(row.counts.values()) for row in rows):
        caption = "Disagreement by cue. A query counts once for each cue that either side cited."
        yield Image(f"{slug}-split", caption, partial(figures.disagreement, dimension, rows))
        shown: list[Column[CueDisagreements]] = [
            columns.text("Cue", lambda row: row.cue),
            columns.text("Supports", lambda row: label(row.applicable)),
            *map(count, counts),
        ]
        yield Table(f"{slug}-split", "Disagreement by cue, in numbers", shown, rows, folded=True)
    yield from _overlap(dimension, slug, model, found.overlap)


def _overlap(dimension: str, slug: str, model: str | None, sets: list[CueSet]) -> Blocks:
    def count(match: str) -> Column[CueSet]:
        return columns.figure(f"LLM cited {match}", lambda row: row.cited[match], 0)

    if not sets:
        reason = "There is no query on which all gave the same label, and cues for it."
        yield Text(reason, "aside", "No cue overlap.")
        return
    total = sum(row.n for row in sets)
    caption = (
        f"Cue overlap on the {counted(total, 'query', 'queries')} where all gave the same label."
    )
    if model:
        cited = total - sum(row.cited["none"] for row in sets)
        caption += f" {model} cited at least one of the people's cues on {cited / total:.0%}."
    if len(sets) > figures.MOST_SETS:
        caption += f" These are the {figures.MOST_SETS} commonest of {len(sets)} sets of cues."
    yield Image(f"{slug}-cues", caption, partial(figures.upset, dimension, sets))
    shown: list[Column[CueSet]] = [
        columns.text("People's cues", lambda row: ", ".join(row.cues)),
        columns.figure("Queries", lambda row: row.n, 0),
        *map(count, sets[0].cited),
    ]
    records = [plain(row) | {"cues": ", ".join(row.cues)} for row in sets]
    yield Table(f"{slug}-cues", "Cue overlap, in numbers", shown, sets, records, folded=True)
