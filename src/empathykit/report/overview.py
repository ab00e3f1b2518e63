"""A rubric's first page: each dimension's main result side by side, and links to their reports."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from empathykit.planning.preregistration import section as preregistration
from empathykit.render import keyed_columns as columns
from empathykit.render.document import (
    Blocks,
    Column,
    Findings,
    Heading,
    Image,
    Links,
    Points,
    Table,
    Text,
)
from empathykit.render.keyed_columns import ODDS, SOURCE, P, verdict
from empathykit.render.words import CORRECTIONS, counted, joined, number
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.figures.forest import forest
from empathykit.report.sections import opening
from empathykit.stats import multiplicity

_SHARED = ("simulated", "stand_ins", "credits", "flow", "plan", "preregistration")
_KEPT = ("labels", "label_values", "n", "counts", "summary")
_MOST_DRAWN = 8  # sources; with more, the figure is a thicket


def gather(title: str, parts: Mapping[str, Findings], notes: list[str]) -> Findings:
    """`parts` has each dimension's results, by its folder."""
    first = next(iter(parts.values()))
    results: Findings = {"title": title, "notes": notes} | {
        k: first[k] for k in _SHARED if k in first
    }
    results["simulated"] = any(part["simulated"] for part in parts.values())
    results["dimensions"] = {
        part["dimension"]["name"]: part["dimension"]
        | {"folder": folder, "models": {k: m for k, m in part["models"].items() if k == "main"}}
        | {key: part[key] for key in _KEPT}
        for folder, part in parts.items()
    }
    own: dict[str | None, list[tuple[Findings, Evaluator]]] = {}
    for part in parts.values():
        for evaluator in evaluators(part):
            own.setdefault(evaluator.judge, []).append((part["dimension"], evaluator))
    correction = first["plan"]["correction"]
    in_order = sorted(own, key=lambda judge: (judge is not None, judge or ""))
    results["evaluators"] = [_of_evaluator(own[judge], correction) for judge in in_order]
    results["summary"] = [" ".join(_sentences(each)) for each in results["evaluators"]]
    results["summary"] += preregistration.summary(results)
    return results


def _of_evaluator(own: list[tuple[Findings, Evaluator]], correction: str) -> Findings:
    """Its contrasts are one family, over all dimensions."""
    means, contrasts, left_out = [], [], {}
    for dimension, evaluator in own:
        about = {"dimension": dimension["name"], "higher_is_better": dimension["higher_is_better"]}
        found = evaluator.findings
        means.append(about | {"n": found["n"], "means": found["means"]})
        contrasts += [
            about | row | {"versus": found["baseline"]} for row in found["contrasts"] or ()
        ]
        if not found["contrasts"]:
            left_out[dimension["name"]] = found["left_out"]["contrasts"]
    tested = [row for row in contrasts if row["p_adjusted"] is not None]
    if tested:
        corrected = multiplicity.corrected(correction, np.array([r["p_value"] for r in tested]))
        for row, p in zip(tested, corrected, strict=True):
            row["p_adjusted"] = float(p)
    evaluator = own[0][1]
    cautions = [dimension["name"] for dimension, each in own if each.findings["cautions"]]
    about = {"name": evaluator.name, "judge": evaluator.judge, "cautions": cautions}
    return about | {"means": means, "contrasts": contrasts, "left_out": left_out}


def _spoken(row: Findings) -> str:
    return str(row["dimension"]).replace("_", " ") + ("" if row["higher_is_better"] else " (fault)")


def _sentences(own: Findings) -> Iterator[str]:
    tested = [row for row in own["contrasts"] if row["p_adjusted"] is not None]
    if not tested:
        yield (
            f"{own['name']} gave {counted(sum(row['n'] for row in own['means']), 'rating')} on "
            f"{counted(len(own['means']), 'dimension')}, from which the sources cannot be compared."
        )
    unclear: dict[str, list[str]] = {}
    for pair in dict.fromkeys((row["source"], row["versus"]) for row in tested):
        rows = [row for row in tested if (row["source"], row["versus"]) == pair]
        clear = [
            f"{word} than {pair[1]} on {joined(chosen)}"
            for word, sign in (("higher", 1), ("lower", -1))
            if (chosen := [_spoken(row) for row in rows if verdict(row) == sign])
        ]
        if clear:
            yield f"{own['name']} rated {pair[0]} {', and '.join(clear)}."
        else:
            unclear.setdefault(pair[1], []).append(pair[0])
    for baseline, sources in unclear.items():
        yield (
            f"{own['name']} did not rate {joined(sources, 'or')} clearly higher or lower than "
            f"{baseline} on any dimension, which does not show that they are equal."
        )


def blocks(results: Findings) -> Blocks:
    yield from opening.warnings(results)
    yield Heading("Findings", "findings")
    yield Points(results["summary"])
    yield Text(
        "Each dimension has models of its own, and no total is formed. On one that is marked as a "
        "fault, a lower rating is the better one.",
        "aside",
    )
    yield from (Text(note, "aside") for note in results["notes"])
    yield from (Text(credit, "small") for credit in results.get("credits", []))
    yield Heading("Each dimension's full report", "dimensions")
    yield Text("Methods, checks, and the judges' agreement and self-favoring are in these.")
    yield Links({d["folder"]: _link(d) for d in results["dimensions"].values()})
    for at, own in enumerate(results["evaluators"]):
        yield from _section(results, own, f"judge-{at}" if own["judge"] else "people")
    yield from preregistration.section(results)


def _link(dimension: Findings) -> str:
    name = _spoken(dimension | {"dimension": dimension["name"]})
    question = f": {dimension['question']}" if dimension["question"] else ""
    return f"{name[0].upper()}{name[1:]}{question}"


def _section(results: Findings, own: Findings, key: str) -> Blocks:
    yield Heading(own["name"], key)
    if names := own["cautions"]:
        where = joined(name.replace("_", " ") for name in names)
        yield Text(f"Read the cautions in the full report on {where}.", "warning")
    dimension = Column("Dimension", _spoken, is_text=True)
    sources = list(dict.fromkeys(source for row in own["means"] for source in row["means"]))
    shown = [dimension, Column("Scale", partial(_span, results)), columns.figure("Ratings", "n", 0)]
    shown += [Column(source, partial(_mean, source)) for source in sources]
    records = [
        {"dimension": row["dimension"], "source": source, "mean": mean}
        for row in own["means"]
        for source, mean in row["means"].items()
    ]
    yield Table(f"{key}-means", "Each source's mean rating.", shown, own["means"], records)
    if rows := own["contrasts"]:
        ((baseline, _),) = Counter(row["versus"] for row in rows).most_common(1)
        drawn = [
            row | {"source": _spoken(row), "series": row["source"]}
            for row in rows
            if row["versus"] == baseline
        ]
        if len(sources) <= _MOST_DRAWN + 1:
            caption = (
                "Odds ratios with uncorrected 95% intervals. Right of 1, a source is rated above "
                f"{baseline}."
            )
            yield Image(f"{key}-contrasts", caption, partial(forest, drawn, baseline, "series"))
        caption = (
            f"The ordinal models. The p-values are {CORRECTIONS[results['plan']['correction']]}, "
            "over this whole table, so they can be larger than in a dimension's own report. Bold "
            f"marks p < .05.{columns.notes(rows)}"
        )
        shown = [dimension, SOURCE, columns.text("Versus"), *ODDS, P]
        yield Table(f"{key}-contrasts", caption, shown, rows, folded=len(rows) > 24)
    for reason in dict.fromkeys(own["left_out"].values()):
        names = [name.replace("_", " ") for name, why in own["left_out"].items() if why == reason]
        yield Text(reason, "aside", f"Not tested: {joined(names)}.")


def _span(results: Findings, row: Findings) -> str:
    values = results["dimensions"][row["dimension"]]["label_values"]
    return f"{number(values[0], 0)} to {number(values[-1], 0)}"


def _mean(source: str, row: Findings) -> str:
    return number(row["means"].get(source))
