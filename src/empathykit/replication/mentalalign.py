"""MentalAlign's experts and four LLM judges: the published figures, and then self-favoring."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from empathykit.analysis.favoring.results import FavoringTest, SelfFavoring
from empathykit.analysis.rows import corrected
from empathykit.io.tables import frame_text
from empathykit.render import columns, folder
from empathykit.render.document import Block, Blocks, Column, Folded, Heading, Points, Table, Text
from empathykit.render.words import CORRECTIONS, is_clear, number, p_value, percent, verdict
from empathykit.replication import mentalalign_data, mentalalign_favoring
from empathykit.replication.mentalalign_data import EXPERTS, SCALE, Data
from empathykit.replication.mentalalign_favoring import FAMILIES, DimensionTest, ScaleUse
from empathykit.replication.mentalalign_figures import CONSISTENCY, TOLERANCE, Figure, recomputed
from empathykit.report import first_screen, paper
from empathykit.report.evaluators import evaluators
from empathykit.report.first_screen.screen import Screen
from empathykit.report.published import how_many_match, published_columns
from empathykit.report.results import Finding, Results
from empathykit.report.sections import checks, favoring, main_table

_TITLE = "MentalAlign: experts and four LLM judges of counselling replies"
_CREDIT = (
    "The ratings are those released by Badawi, Rahimi, Laskar et al. (arXiv 2510.19032) under the "
    "MIT licence. The tests of self-favoring are empathykit's own."
)
_KIN = (
    "Only gpt-4o judged its own model. The other judges are tested on their families: "
    "claude-3.7-sonnet on claude-3.5-haiku, gemini-2.5-flash on gemini-2.0-flash, and o4-mini on "
    "gpt-4o and gpt-4o-mini."
)
_CAPTIONS = {
    "own_model": "Own model or family, in SD of the judge's ratings",
    "interaction": "Interaction, in log odds",
    "adjusted": "Adjusted, in SD, if the judges share nothing but quality",
}


@dataclass(frozen=True)
class _Replication:
    title: str
    credit: str
    summary: list[str]  # the first screen's findings
    findings: list[str]
    caveats: list[str]
    published: list[Figure]
    self_favoring: SelfFavoring  # on empathy, as in the main report
    by_dimension: list[DimensionTest]
    scale_use: list[ScaleUse]


def replicate(out: Path, path: Path | None) -> str:
    """Write `out`/report/, and return the findings in words."""
    data = mentalalign_data.read(path)
    figures = recomputed(data.ratings)
    ratings = data.ratings[data.ratings["rating"].isin(SCALE)]
    empathy = mentalalign_favoring.on_empathy(ratings)
    tests = mentalalign_favoring.on_every_dimension(ratings, empathy)
    use = mentalalign_favoring.scale_use(ratings)
    findings = [*_of_figures(figures), *_of_tests(tests, use)]
    screen, caveats = _screen(empathy, figures), _caveats(data)
    results = _Replication(
        _TITLE,
        _CREDIT,
        screen.summary(),
        findings,
        caveats,
        figures,
        empathy.self_favoring,
        tests,
        use,
    )
    attachments = {
        "ratings.csv": frame_text(ratings),
        "plan.toml": tomlkit.dumps({"families": FAMILIES}),
    }
    below: list[Block] = [Points(findings), Text(_CREDIT, "small")]
    blocks = screen.page(below, _sections(results, empathy))
    page = folder.write(out / "report", results, blocks, attachments)
    return "\n\n".join([screen.answer, *findings, *caveats, _CREDIT, f"Report: {page}"])


def _screen(empathy: Results, figures: list[Figure]) -> Screen:
    """That of the main report on empathy, with whether the published figures match."""
    screen = first_screen.of_results(empathy, [Finding(how_many_match(figures), "answer")])
    answer = screen.answer.replace("People rated", "On empathy, experts rated", 1)
    return replace(screen, title=_TITLE, answer=answer)


def _span(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return f"{number(min(known, default=None))} to {number(max(known, default=None))}"


def _of_figures(figures: list[Figure]) -> list[str]:
    gaps = [abs(row.recomputed - row.published) for row in figures if row.recomputed is not None]
    iccs = [row for row in figures if row.statistic == CONSISTENCY and row.dimension == "empathy"]
    return [
        f"{sum(row.matches for row in figures)} of the {len(figures)} published biases and ICCs "
        f"match within {TOLERANCE}. The largest gap is {number(max(gaps, default=None), 4)}.",
        "The published ICCs are over nine source means, and not over replies. On empathy, "
        f"{CONSISTENCY} is {_span(row.recomputed for row in iccs)} over those means, and "
        f"{_span(row.over_replies for row in iccs)} over single replies.",
    ]


def _of_tests(tests: list[DimensionTest], use: list[ScaleUse]) -> list[str]:
    empathy = [row for row in use if row.dimension == "empathy"]
    untested = sum(row.result.estimate is None for row in tests)
    return [
        f"Does a judge favour its own model or family? {_tally(tests, 'own_model')} An unclear "
        "result does not rule favour out. The dimensions share replies, and are not independent.",
        "Does a judge put LLM replies further above human ones than the experts do? "
        f"{_tally(tests, 'interaction')} A different use of the scale can cause such results.",
        "The adjusted test cannot settle that here. With one expert rating a reply, it assumes "
        "that the judges share nothing but quality, and anything more makes it too negative. On "
        f"empathy, within sources, they correlate {_span(row.with_judges for row in empathy)} with "
        f"each other and only {_span(row.with_experts for row in empathy)} with the experts.",
        "The judges are near the ceiling, with source means of up to "
        f"{number(max(row.highest_mean or 0 for row in use))} of {SCALE[-1]}. There is nothing to "
        f"estimate in {untested} of the {len(tests)} tests, and others rest on a few low ratings.",
    ]


def _tally(tests: list[DimensionTest], name: str) -> str:
    """The results on empathy, and then on all the dimensions, corrected as one family."""
    rows = [row for row in tests if row.result.test == name and row.result.estimate is not None]
    on_empathy = [row.result for row in rows if row.dimension == "empathy"]
    p_values = corrected("holm", [row.result.p_value for row in rows])
    on_all = [replace(row.result, p_adjusted=p) for row, p in zip(rows, p_values, strict=True)]
    return f"On empathy, {_signs(on_empathy)}. On all dimensions together, {_signs(on_all)}."


def _signs(tests: list[FavoringTest]) -> str:
    verdicts = [verdict(test) for test in tests]
    positive = sum((test.estimate or 0) > 0 for test in tests)
    return (
        f"{positive} of {len(tests)} estimates are positive, {verdicts.count(1) or 'none'} of them "
        f"clearly, and {verdicts.count(-1) or 'none'} clearly negative"
    )


def _caveats(data: Data) -> list[str]:
    by_experts = data.ratings.loc[data.ratings["rater"] == EXPERTS, "rating"]
    off_scale = int((~by_experts.isin(SCALE)).sum())
    return [
        _KIN,
        "The one human source is 'original', from earlier public collections. That people wrote "
        "all of it is the authors' label.",
        f"{off_scale:,} of the experts' ratings lie off the scale of {SCALE[0]} to {SCALE[-1]}. "
        "The published figures keep them, as the authors did. The tests and ratings.csv leave "
        "them out.",
        f"In {len(data.mismatched)} rows the workbooks show different messages. Like the authors' "
        "figures, all results join the rows on ConvID regardless.",
        "The three experts share one id, and each reply has one expert rating. So their agreement "
        "is unknown, and no interval allows for how other experts would differ.",
        "The workbooks hold neither the replies nor emotions, so nothing is tested at equal length "
        "or by emotion.",
        "The judges' explanations show that about 150 replies of the two Qwen models were empty. "
        "They were rated all the same, and they raise the correlations within sources.",
    ]


def _sections(results: _Replication, empathy: Results) -> Blocks:
    yield Heading("Cautions", "caveats")
    yield Points(results.caveats)
    yield Heading("The experts' ratings of empathy", "people")
    experts = evaluators(empathy)[0]
    yield main_table.table(empathy, experts)
    yield Folded(
        "What could overturn them",
        [*map(Text, experts.found.cautions), *checks.robustness(empathy, experts)],
    )
    yield from paper.sections(empathy)
    yield from _published(results.published)
    heading, *section = favoring.section(empathy)
    yield from (heading, Text("This section is about empathy. The next has all seven dimensions."))
    yield from section
    yield Heading("Every dimension", "dimensions")
    yield Text(f"The p-values are {CORRECTIONS[empathy.plan.correction]}, within each dimension.")
    for name, caption in _CAPTIONS.items():
        rows = [row for row in results.by_dimension if row.result.test == name]
        yield Folded(caption, list(_tests(name, rows)))
    yield Folded("Each judge's use of the scale", [_scale_use(results.scale_use)])


def _published(figures: list[Figure]) -> Blocks:
    yield Heading("Published figures", "published")
    yield Text(
        "Bias is the judge's rating less the experts', on average. ICC(C,1) measures consistency, "
        "and ICC(A,1) absolute agreement. Each figure leaves out one source of the judge's family."
    )
    shown: list[Column[Figure]] = published_columns(
        lambda row: number(row.published, 3), lambda row: number(row.recomputed, 4)
    )
    shown.append(columns.figure("Over single replies", lambda row: row.over_replies, 3))
    caption = f"Empathy. A figure matches if it is within {TOLERANCE} of the published one."
    on_empathy = [row for row in figures if row.dimension == "empathy"]
    yield Folded("The figures on empathy", [Table("published", caption, shown, on_empathy)])
    yield Table("published-all", f"All {len(figures)} figures", shown, figures, folded=True)


def _tests(name: str, rows: list[DimensionTest]) -> Blocks:
    shown: list[Column[DimensionTest]] = [
        columns.text("Dimension", lambda row: row.dimension),
        columns.text("Judge", lambda row: row.result.judge),
        columns.text("Toward", lambda row: row.result.target),
        columns.figure("Estimate", lambda row: row.result.estimate, signed=True),
        Column(
            "95% interval",
            lambda row: columns.interval(row.result, columns.signed) + columns.mark(row.result),
            footnote=columns.UNCORRECTED,
        ),
        Column(
            "p", lambda row: p_value(row.result.p_adjusted), is_bold=lambda r: is_clear(r.result)
        ),
    ]
    yield Table(name.replace("_", "-"), _CAPTIONS[name], shown, rows)
    for row in rows:
        if row.result.estimate is None:
            lead = f"Not tested: {row.result.judge} on {row.dimension}."
            yield Text(row.result.note, "small", lead)


def _scale_use(rows: list[ScaleUse]) -> Table[ScaleUse]:
    shown: list[Column[ScaleUse]] = [
        columns.text("Dimension", lambda row: row.dimension),
        columns.text("Judge", lambda row: row.judge),
        columns.figure("Highest mean", lambda row: row.highest_mean),
        Column("Its 5s", lambda row: percent(row.top_share)),
        Column("Experts' 5s", lambda row: percent(row.experts_top_share)),
        columns.figure("r, experts", lambda row: row.with_experts),
        columns.figure("r, judges", lambda row: row.with_judges),
    ]
    caption = (
        "The judge's highest mean for any source, the shares of 5s among ratings of LLM replies, "
        "and the judge's correlations within sources, with the experts and with the other judges."
    )
    return Table("scale-use", caption, shown, rows)
