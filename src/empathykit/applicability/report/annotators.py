"""How far the annotators agree, in sentences, tables and figures."""

from collections.abc import Callable, Mapping
from functools import partial

from empathykit.applicability.framework import TITLES, label
from empathykit.applicability.report import figures
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Image, Table, Text
from empathykit.render.words import ABSENT, counted, number


def _count(title: str, key: str) -> Column[Findings]:
    return Column(title, lambda row: f"{row[key]:,}")


def _percent(title: str, share: Callable[[Findings], float | None]) -> Column[Findings]:
    return Column(title, lambda row: ABSENT if (value := share(row)) is None else f"{value:.0%}")


_ANNOTATORS = [
    columns.text("Annotator"),
    _count("Queries", "labelled"),
    _percent("Applicable", lambda row: row["applicable"]),
]
_PASSES = [
    columns.figure("Stability", "stability"),
    _percent("Unanimous", lambda row: row["unanimous"]),
    _count("No majority", "no_majority"),
]
_ODD_CUES = [_count("Contrary cues", "contrary_cues"), _count("Unknown cues", "unknown_cues")]
_KAPPA = [
    _count("Queries", "n"),
    _percent("Agree", lambda row: row["agree"] / row["n"] if row["n"] else None),
    columns.figure("Kappa", "kappa", 3),
    Column("95% interval", lambda row: columns.interval(row, number)),
]
_PAIR = [columns.text("Annotator", "first"), columns.text("With", "second"), *_KAPPA]


def _kappa(row: Findings) -> str:
    if not row["n"]:
        return "on no query, since they have none in common"
    agreed = f"on {row['agree']:,} of {counted(row['n'], 'query', 'queries')}"
    if row["kappa"] is None:
        return f"{agreed} (kappa is {row['note']})"
    interval = "" if row["conf_low"] is None else f", {columns.interval(row, number)}"
    return f"{agreed} (kappa {number(row['kappa'], 3)}{interval})"


def _agree(row: Findings) -> str:
    return f"{row['first']} and {row['second']} agree {_kappa(row)}."


def summary(found: Mapping[str, Findings]) -> list[str]:
    points = []
    for key, own in found.items():
        said = []
        if (alpha := own["alpha"]) and alpha["value"] is not None:
            said.append(f"Among the people, Krippendorff's alpha is {number(alpha['value'], 3)}.")
        elif own["people"]:
            said.append(_agree(own["people"][0]))
        for row in own["against_people"]:
            where = "Where they have one on both dimensions, it agrees"
            if row["queries"] == "this dimension":
                where = f"{row['second']} agrees with the people's consensus"
            said.append(f"{where} {_kappa(row)}.")
        if not own["against_people"]:
            said += map(_agree, own["between_models"])
        points.append(f"{TITLES[key]}: " + (" ".join(said) or "no two annotators share a query."))
    return points


def sections(found: Mapping[str, Findings]) -> Blocks:
    for key, own in found.items():
        slug = key.replace("_", "-")
        yield Heading(TITLES[key], slug)
        yield _annotators(slug, own["annotators"])
        yield from _agreement(slug, own)
        for at, (name, parts) in enumerate(own["models"].items(), 1):
            yield from _cues(key, f"{slug}-model-{at}", name, parts)
        if not own["models"] and own["people"]:
            yield from _cues(key, f"{slug}-people", None, own["people_alone"])


def _annotators(slug: str, rows: list[Findings]) -> Table[Findings]:
    shown, caption = list(_ANNOTATORS), "The annotators."
    if any(row["stability"] is not None or row["no_majority"] for row in rows):
        shown += _PASSES
        caption += " Stability is the mean share of a query's passes that give its commoner label."
    if any(row["contrary_cues"] or row["unknown_cues"] for row in rows):
        shown += _ODD_CUES
        caption += " A contrary cue supports the other label; those are left out of the figures."
    return Table(f"{slug}-annotators", caption, shown, rows)


def _agreement(slug: str, own: Findings) -> Blocks:
    def table(
        name: str, caption: str, shown: list[Column[Findings]], rows: list[Findings]
    ) -> Blocks:
        notes = "".join(f" A dash marks: {n}." for n in dict.fromkeys(r["note"] for r in rows) if n)
        if rows:
            yield Table(f"{slug}-{name}", caption + notes, shown, rows)

    caption = "Cohen's kappa between people, with bootstrap intervals over queries."
    if own["pairs_of_people"] > len(own["people"]):
        caption += f" These {len(own['people'])} of {own['pairs_of_people']:,} pairs overlap most."
    yield from table("people", caption, _PAIR, own["people"])
    if own["against_people"]:
        counts = own["consensus"]
        alone = f", {counts['one_person']:,} of them from one person alone" * bool(
            counts["one_person"]
        )
        yield Text(
            f"Of the {counts['labelled']:,} queries that people labelled, {counts['agreed']:,} "
            f"have a consensus, meaning a majority{alone}. Those are the clearer queries, so a "
            "model's kappa on them is not on a par with the kappa between people."
        )
    shown = [columns.text("Model", "second"), columns.text("Consensus on", "queries"), *_KAPPA]
    caption = "Each model against the people's consensus."
    yield from table("consensus", caption, shown, own["against_people"])
    yield from table("models", "Between models.", _PAIR, own["between_models"])


def _cues(dimension: str, slug: str, model: str | None, found: Findings) -> Blocks:
    yield Heading(f"People and {model}" if model else "The people's cues")
    counts = found["disagreements"]
    words = (
        f"Of {counted(found['n'], 'query', 'queries')}, people differ among themselves on "
        f"{counts['spread']:,} (annotator spread)."
    )
    if model:
        words += (
            f" Where they are of one mind, {model} alone finds empathy called for on "
            f"{counts['adds']:,} (LLM adds), and alone finds it not called for on "
            f"{counts['omits']:,} (LLM omits)."
        )
    yield Text(words)
    if any(row[kind] for row in found["by_cue"] for kind in counts):
        caption = "Disagreement by cue. A query counts once for each cue that either side cited."
        yield Image(
            f"{slug}-split", caption, partial(figures.disagreement, dimension, found["by_cue"])
        )
        shown = [
            columns.text("Cue"),
            Column("Supports", lambda row: label(row["applicable"]), True),
        ]
        shown += [_count(figures.KINDS[kind], kind) for kind in counts]
        yield Table(
            f"{slug}-split", "Disagreement by cue, in numbers", shown, found["by_cue"], folded=True
        )
    if not (sets := found["overlap"]):
        yield Text(
            "There is no query on which all gave the same label, and cues for it.",
            "aside",
            "No cue overlap.",
        )
        return
    total = sum(row["n"] for row in sets)
    caption = (
        f"Cue overlap on the {counted(total, 'query', 'queries')} where all gave the same label."
    )
    if model:
        cited = total - sum(row["none"] for row in sets)
        caption += f" {model} cited at least one of the people's cues on {cited / total:.0%}."
    if len(sets) > figures.MOST_SETS:
        caption += f" These are the {figures.MOST_SETS} commonest of {len(sets)} sets of cues."
    yield Image(f"{slug}-cues", caption, partial(figures.upset, dimension, sets))
    rows = [row | {"cues": ", ".join(row["cues"])} for row in sets]
    shown = [columns.text("People's cues", "cues"), _count("Queries", "n")]
    shown += [_count(f"LLM cited {match}", match) for match in ("all", "some", "none") if model]
    yield Table(f"{slug}-cues", "Cue overlap, in numbers", shown, rows, folded=True)
