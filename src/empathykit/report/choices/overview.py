"""The first page of a report on choices with several dimensions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from empathykit.analysis.rows import corrected
from empathykit.render.columns import text
from empathykit.render.document import Block, Column, Heading, Links, Table, Text
from empathykit.render.words import CORRECTIONS, few
from empathykit.report import missing
from empathykit.report.choices import position, win_rates
from empathykit.report.choices.parts import Rate, rate, sentence, who
from empathykit.report.first_screen import answer, cautions
from empathykit.report.first_screen.screen import Screen
from empathykit.report.results import ChoiceResults, Finding
from empathykit.report.units import WIN_RATE

_MOST_DRAWN = 12


@dataclass(frozen=True)
class OnDimension:
    folder: str
    win_rates: list[Rate]  # corrected over the dimensions
    summary: list[str]


@dataclass(frozen=True)
class ChoiceOverview:
    title: str
    simulated: bool
    dimensions: dict[str, OnDimension]
    notes: list[str]
    summary: list[str]


def worded(title: str, parts: Mapping[str, ChoiceResults]) -> tuple[ChoiceOverview, list[Block]]:
    """`parts` has each dimension's results, by its folder. The page is on the first evaluator."""
    named = {part.dimension.name: part for part in parts.values() if part.dimension}
    leading = min(named.values(), key=lambda part: not part.people.n)
    lead, rows = leading.evaluators[0], []
    for name, part in named.items():
        for chosen in (each for each in part.evaluators if each.judge == lead.judge):
            main = win_rates.headline(chosen)
            rates = [main] if main else [rate(row) for row in chosen.main.sources]
            rows += [replace(row, level=name) for row in rates]
    p_values = corrected(leading.plan.correction, [row.log_odds.p_value for row in rows])
    rows = [
        replace(row, log_odds=replace(row.log_odds, p_adjusted=p))
        for row, p in zip(rows, p_values, strict=True)
    ]
    tested = [row for row in rows if row.estimate is not None]
    said = f"each of the {len(named)} dimensions has a report of its own"
    figure = answer.drawn([], "", WIN_RATE, "")
    if len({(row.source, row.versus) for row in tested}) == 1:
        compared = tested[0].source, tested[0].versus
        verdicts = [
            f"{win_rates.PREFERRED[sign].format(*compared)} on {few(names)}"
            for sign in (1, -1, 0)
            if (names := [row.level.replace("_", " ") for row in tested if row.sign == sign])
        ]
        said = f"{who(leading, lead)} {', and '.join(verdicts)}"
        drawn = [replace(row, source=row.level, level="") for row in tested[:_MOST_DRAWN]]
        caption = f"Win rates of {tested[0].source}, with 95% intervals."
        figure = answer.drawn(drawn, tested[0].versus, WIN_RATE, caption)
    elif (
        0 < len({row.level for row in tested}) <= _MOST_DRAWN
        and len({r.versus for r in tested}) == 1
    ):
        figure = answer.drawn(tested, tested[0].versus, WIN_RATE, "Win rates, with 95% intervals.")
    screen = Screen(
        title,
        cautions.not_real(leading.simulated, False, "choice"),
        sentence(said),
        *figure,
        [*_cautions(named), *cautions.limits(leading.notes, ())],
        missing.on_dimensions({name: part.missing for name, part in named.items()}),
    )
    shown: list[Column[Rate]] = [
        text("Dimension", lambda row: row.level),
        text("Of", lambda row: f"{row.source} against {row.versus}"),
    ]
    caption = f"The p-values are {CORRECTIONS[leading.plan.correction]}, over the whole table."
    sections: list[Block] = [
        Heading("Each dimension's full report", "dimensions"),
        Links(dict(zip(parts, named, strict=True))),
        Table("dimensions", caption, [*shown, *win_rates.COLUMNS], rows),
    ]
    dimensions = {
        name: OnDimension(folder, [row for row in rows if row.level == name], list(part.summary))
        for folder, (name, part) in zip(parts, named.items(), strict=True)
    }
    results = ChoiceOverview(title, leading.simulated, dimensions, leading.notes, screen.summary())
    return results, screen.page((Text(note, "aside") for note in leading.notes), sections)


def _cautions(named: Mapping[str, ChoiceResults]) -> list[Finding]:
    """Each dimension's, since they bear on its row of the figure."""
    return [
        Finding(f"{name}: {finding.text}", "caution")
        for name, part in named.items()
        for section in (win_rates, position)
        for finding in section.findings(part)
        if finding.rank == "caution"
    ]
