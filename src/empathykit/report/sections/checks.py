"""One evaluator's variances, the classical tests, and what could overturn its result."""

from collections.abc import Iterator
from functools import partial

from empathykit.render import keyed_columns as columns
from empathykit.render.document import (
    Blocks,
    Column,
    Findings,
    Heading,
    Image,
    Table,
    Text,
    left_out,
)
from empathykit.render.keyed_columns import SOURCE, P, figure, is_clear, verdict
from empathykit.render.words import (
    ABSENT,
    ALPHA,
    CORRECTIONS,
    counted,
    joined,
    number,
    p_equals,
    ratio,
)
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.observed import length_against_rating

_MOST_ACROSS = 5
_GROUPS = {"item": "Prompt", "item:source": "Response"}
_BECOMES = {1: "clearly higher", 0: "not clearly different", -1: "clearly lower"}


def summary(own: Findings) -> Iterator[str]:
    main = {r["source"]: verdict(r) for r in own["contrasts"] if r["p_adjusted"] is not None}
    changes: dict[tuple[str, str], list[str]] = {}
    made, changed = 0, set()
    for check in (own["robustness"] or [])[1:]:
        rows = [r for r in check["contrasts"] or [] if r["p_adjusted"] is not None]
        rows = [row for row in rows if row["source"] in main]
        made += bool(rows)
        for row in rows:
            if verdict(row) != main[row["source"]]:
                key = row["source"], _BECOMES[verdict(row)]
                changes.setdefault(key, []).append(f"“{check['title']}”")
                changed.add(check["name"])
    analyses = counted(made, "other analysis", "other analyses")
    if changes:
        parts = [f"{name} is {now} in {joined(titles)}" for (name, now), titles in changes.items()]
        yield f"A conclusion changes in {len(changed)} of {analyses}: {'; '.join(parts)}."
    elif made:
        yield f"No estimate against {own['baseline']} changes its conclusion in {analyses}."


def blocks(results: Findings, evaluator: Evaluator) -> Blocks:
    own, key = evaluator.findings, evaluator.key
    if own["variances"]:
        yield Heading("Where the ratings vary")
        shown = [
            Column[Findings](
                "Between", lambda r: _GROUPS.get(r["group"], r["group"].capitalize()), True
            ),
            *(figure("Levels", "levels", 0), figure("SD", "sd"), figure("Variance", "variance")),
            Column("Share", lambda row: f"{row['share']:.1%}"),
        ]
        caption = "The main model's variance components, in log odds. The link fixes the residual."
        yield Table(f"{key}-variances", caption, shown, own["variances"])
    yield Heading("The classical tests")
    if own["classical"]:
        yield from _classical(results, evaluator)
    else:
        yield left_out(own["left_out"]["classical"])
    if own["robustness"]:
        yield Heading("What could overturn it")
        yield from _robustness(results, evaluator)
    if rows := own["rating_by_length"]:
        caption = "Mean rating against length, with each source's ratings in up to five groups."
        yield Image(f"{key}-length", caption, partial(length_against_rating, rows))


def _classical(results: Findings, evaluator: Evaluator) -> Blocks:
    found = evaluator.findings["classical"]
    table, anova, rows = found["chi_square"], found["anova"], found["contrasts"]
    text = (
        "These take every rating to be independent. Source by label gives "
        f"χ²({table['df']}) = {number(table['chi_square'], 1)}, {p_equals(table['p_value'])}, "
        f"Cramér's V = {number(table['cramers_v'])}"
        f"{', though some expected counts are under 5' if table['sparse'] else ''}. A one-way "
        f"ANOVA gives F({anova['df']}, {anova['denominator_df']}) = "
        f"{number(anova['statistic'], 1)}, {p_equals(anova['p_value'])}, "
        f"η² = {number(anova['eta_squared'], 3)}."
    )
    if ratios := sorted(row["error_ratio"] for row in rows if row["error_ratio"] is not None):
        span = " to ".join(dict.fromkeys(f"{ratios[end]:.0%}" for end in (0, -1)))
        ignored = "prompts" if evaluator.judge else "raters and prompts"
        text += f" Ignoring {ignored} makes the standard errors {span} of the mixed model's."
    yield Text(text)
    shown = [
        *(SOURCE, figure("χ²", "chi_square", 1), P, figure("d", "cohens_d", signed=True)),
        figure("Mean gap", "difference", 3, signed=True),
        *(figure("Plain SE", "std_error", 3), figure("Mixed SE", "mixed_std_error", 3)),
    ]
    caption = (
        f"Each source against {evaluator.findings['baseline']}: Pearson's test over the labels, "
        f"{CORRECTIONS[results['plan']['correction']]}; Cohen's d; and the difference in mean "
        "rating, with its error by least squares and by the linear mixed model."
    )
    yield Table(f"{evaluator.key}-classical", caption, shown, rows)


def _robustness(results: Findings, evaluator: Evaluator) -> Blocks:
    own = evaluator.findings
    made = [check for check in own["robustness"] if check["contrasts"]]
    yield from map(Text, summary(own))
    sources = [
        Column(name, partial(_cell, name), is_bold=partial(_is_clear_for, name))
        for name in (row["source"] for row in own["contrasts"])
    ]
    records = [
        {"analysis": check["title"], "n": check["n"]} | row
        for check in own["robustness"]
        for row in check["contrasts"] or [{"note": check["note"]}]
    ]
    caption = (
        f"Odds ratios against {own['baseline']}, and for the linear model differences in mean "
        f"rating, with 95% intervals. Bold marks p < .05, "
        f"{CORRECTIONS[results['plan']['correction']]} within its row. Length and refusals may be "
        "part of why a source is rated as it is, so allowing for them asks a narrower question."
    )
    shown = [columns.text("Analysis", "title"), *sources]
    if len(sources) > _MOST_ACROSS:
        made = [check | {"source": row["source"]} for row in own["contrasts"] for check in made]
        estimate: Column[Findings] = Column(
            "Estimate",
            lambda row: _cell(row["source"], row).replace("\n", " "),
            is_bold=lambda row: _is_clear_for(row["source"], row),
        )
        shown = [SOURCE, shown[0], estimate]
    yield Table(f"{evaluator.key}-robustness", caption, shown, made, records)
    for check in own["robustness"]:
        if not check["contrasts"]:
            yield Text(check["note"], "small", f"{check['title']}: not run.")
    if (test := own["proportional_odds"]) and test["p_value"] is not None:
        fails = test["p_value"] < ALPHA
        yield Text(
            "The main model gives a source one odds ratio for every step of the scale. The "
            f"ratings {'depart' if fails else 'do not clearly depart'} from that: χ²({test['df']}) "
            f"= {number(test['statistic'], 1)}, {p_equals(test['p_value'])}."
            + " So read its odds ratios as averages, and the binary rows for the ends."
            * fails
        )


def _row_for(source: str, check: Findings) -> Findings:
    return next((row for row in check["contrasts"] if row["source"] == source), {})


def _is_clear_for(source: str, check: Findings) -> bool:
    return is_clear(_row_for(source, check))


def _cell(source: str, check: Findings) -> str:
    row, show = _row_for(source, check), columns.signed if check["name"] == "linear" else ratio
    if row.get("estimate") is None:
        return ABSENT
    return f"{show(row['estimate'])}\n({columns.interval(row, show)})"
