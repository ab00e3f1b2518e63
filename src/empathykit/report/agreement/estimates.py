"""The section on prediction-powered estimates."""

from collections.abc import Callable, Iterator

from empathykit.analysis.agreement.estimates import FEWEST_RATERS
from empathykit.analysis.agreement.panel import CROWD, EXPERTS, JUDGES
from empathykit.errors import listing
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Text
from empathykit.render.words import counted, number
from empathykit.report.agreement import parts


def summary(results: Findings) -> Iterator[str]:
    means = [r for r in results["estimates"] if r["kind"] == "mean" and r["estimate"] is not None]
    for (judge, group), rows in _by_judge(means).items():
        given, saved = (sum(row[key] for row in rows) for key in ("ratings", "ratings_saved"))
        start = f"With {judge} filling in, the {given:,} ratings by {_called(results, group)}"
        if saved < 1:
            yield f"{start} give means that are no more precise than without it."
        else:
            yield (
                f"{start} give means as precise as about {given + saved:,.0f} would alone, which "
                f"saves {counted(round(saved), 'rating')}."
            )
    if means:
        yield "Those means hold only if the responses that people rated were drawn at random."


def section(results: Findings) -> Blocks:
    if not (results["members"][JUDGES] and parts.references(results)):
        return
    yield Heading("Prediction-powered estimates", "estimates")
    if not results["estimates"]:
        yield Text(
            "People rated all or nearly all that a judge did, so it has nothing to fill in. These "
            "estimates are for a judge that rates everything, and people who rate a random subset.",
            "aside",
            "Not estimated.",
        )
        return
    yield Text(
        "These estimate the mean that people would give, had they rated everything. The judge's "
        "ratings only reduce the noise: its bias, toward any source, is measured on what people "
        "rated and removed. That holds only if their subset is random. The ratings saved are the "
        "further ratings that people alone would need for the same precision."
    )
    for at, ((judge, group), rows) in enumerate(_by_judge(results["estimates"]).items(), 1):
        yield Heading(f"{parts.judge_called(judge)}, filling in for {_called(results, group)}")
        known = [row for row in rows if row["estimate"] is not None]
        caption = "Means and gaps on the rating scale, with 95% intervals that allow for dialogues"
        if all(row["over_raters"] for row in known):
            caption += " and raters."
        else:
            caption += (
                f". Where fewer than {FEWEST_RATERS} people rated a source, they describe those "
                "people only; otherwise they allow for raters too."
            )
        yield from parts.table(results, f"estimates-{at}", caption, _COLUMNS, known)
        refused = [row for row in rows if row["note"]]
        for note, own in parts.by_rater(refused, "note").items():
            yield Text(note, "aside", f"Not estimated: {listing(dict.fromkeys(map(_name, own)))}.")


def _by_judge(rows: list[Findings]) -> dict[tuple[str, str], list[Findings]]:
    return {
        (judge, group): own
        for judge, of_judge in parts.by_rater(rows, "judge").items()
        for group, own in parts.by_rater(of_judge, "group").items()
    }


def _called(results: Findings, group: str) -> str:
    if results["simulated"]:
        return "the simulated crowd"
    if not results["members"][EXPERTS]:
        return "people"
    return "the crowd" if group == CROWD else group


def _name(row: Findings) -> str:
    if row["kind"] == "gap":
        return f"{row['source']} \N{MINUS SIGN} {row['baseline']}"
    return row["source"] or "all items"


def _shown(key: str, *ends: str) -> Callable[[Findings], str]:
    def cell(row: Findings) -> str:
        value, *interval = (number(row[k], signed=row["kind"] == "gap") for k in (key, *ends))
        return value + f"\n[{', '.join(interval)}]" * bool(ends)

    return cell


_COLUMNS = [
    Column("Source", _name, is_text=True),
    Column("Estimate", _shown("estimate", "conf_low", "conf_high")),
    Column("People alone", _shown("people_alone", "people_low", "people_high")),
    Column("Judge alone", _shown("judge_alone")),
    columns.figure("Ratings", "ratings", 0),
    columns.figure("Ratings saved", "ratings_saved", 0),
]
