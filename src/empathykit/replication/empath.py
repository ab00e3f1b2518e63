"""EMPATH's concordance between a judge and two clinicians, from their released preferences."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from empathykit.audit.analysis.concordance import RaterPair, among
from empathykit.audit.report.calibration import concordance_table
from empathykit.audit.report.words import excludes_zero
from empathykit.errors import EmpathyKitError
from empathykit.io.downloads import Download
from empathykit.io.tables import Table, fold, parse_table, read_table
from empathykit.render.document import Block, Column, Heading, Points, Text
from empathykit.render.document import Table as Shown
from empathykit.render.folder import write
from empathykit.render.words import number
from empathykit.report.published import MATCH_RULE, Published, published_columns

_HOME = "https://raw.githubusercontent.com/camilochs/empath-benchmark"
CLINICIANS = Download(
    f"{_HOME}/4326631dfb63bde1bec14b1917d1102ca13c0c34/human_eval/clinician_ratings.csv",
    "32703f4dff1ebc39dc6cbf2cf86358fe77dcb6d783c98bef44408ec2c96dddff",
)
# No checksum is known for this one. It is never cached, and its reader checks its shape.
JUDGE = Download(
    f"{_HOME}/5db35498d2a9b185b0d218dae83d868685b6c3eb/human_eval/judge_preferences.csv", ""
)

_PAIRS = 50
_PUBLISHED = dict(
    zip(
        combinations(("Judge", "Clinician 1", "Clinician 2"), 2),
        (0.2035, 0.6118, -0.0444),
        strict=True,
    )
)
_SIDES = {"systema": "A", "systemb": "B", "none": "tie", "tie": "tie"}
_OF_CLINICIANS = ("entry_id", "preferred_system", "clinician")
_OF_JUDGE = ("entry_id", "judge_preferred_system")
_FIX = "Name a folder with EMPATH's clinician_ratings.csv and judge_preferences.csv, as published."
_CREDIT = (
    "The preferences are those of two psychologists and an LLM judge, released by C. Chacón "
    "Sartori with EMPATH (arXiv 2606.30256) under CC BY 4.0. No checksum is known for "
    "judge_preferences.csv, so that file is unverified: only its shape was checked."
)


@dataclass(frozen=True)
class _Results:
    title: str
    credit: str
    published: list[Published]
    concordance: list[RaterPair]


def replicate(out: Path, path: Path | None) -> str:
    """Write `out`/report/, and return the comparison in words."""
    if path is None:
        people = read_table(CLINICIANS.fetch(), _OF_CLINICIANS)
        by_hand = "download both files yourself and name their folder with --from."
        model = parse_table(JUDGE.unverified(by_hand), JUDGE.url, _OF_JUDGE)
    else:
        folder = path / "human_eval" if (path / "human_eval").is_dir() else path
        if not folder.is_dir():
            raise EmpathyKitError(f"{path} is not a folder. {_FIX}")
        people = read_table(folder / "clinician_ratings.csv", _OF_CLINICIANS)
        model = read_table(folder / "judge_preferences.csv", _OF_JUDGE)
    judge = _preferences(model, *_OF_JUDGE)
    if path is None and (count := len(judge["Judge"])) != _PAIRS:
        raise EmpathyKitError(f"{JUDGE.url} has {count} pairs, and not {_PAIRS}. {_FIX}")
    rows = among(judge, _preferences(people, *_OF_CLINICIANS))
    found = {(row.first, row.second): row.found.ac1.value for row in rows}
    published = []
    for (a, b), value in _PUBLISHED.items():
        ours = found.get((a, b))
        matches = ours is not None and round(ours, 4) == value
        published.append(Published(f"Gwet's AC1, {a} and {b}", value, ours, matches))
    results = _Results("EMPATH: a judge's concordance with clinicians", _CREDIT, published, rows)
    page = write(out / "report", results, _blocks(published, rows), {})
    return "\n".join([*map(_compared, published), "", _CREDIT, "", f"Report: {page}"])


def _preferences(table: Table, *names: str) -> dict[str, dict[str, str]]:
    """By rater and pair. The clinicians' file repeats a preference on each criterion's row."""
    entry, side, *who = (table.require([name], _FIX) for name in names)
    raters: dict[str, dict[str, str]] = {}
    for at in range(len(table.rows)):
        rater = table.filled(at, who[0]).replace("_", " ").capitalize() if who else "Judge"
        if (preferred := _SIDES.get(fold(cell := table.filled(at, side)))) is None:
            raise EmpathyKitError(f"{table.place(at, side)}: '{cell}' is no preference. {_FIX}")
        if raters.setdefault(rater, {}).setdefault(table.filled(at, entry), preferred) != preferred:
            raise EmpathyKitError(
                f"{table.place(at, side)}: an earlier row gives {rater} another preference on "
                f"this pair. {_FIX}"
            )
    return raters


def _compared(row: Published) -> str:
    return (
        f"{row.name}: published {row.published}, recomputed "
        + ("nothing" if row.recomputed is None else f"{row.recomputed:.4f}")
        + ("" if row.matches else ", which does not match")
    )


def _blocks(published: list[Published], rows: list[RaterPair]) -> list[Block]:
    points = [f"{sum(row.matches for row in published)} of the 3 published figures reproduce."]
    for row in rows:
        ac1 = row.found.ac1
        point = f"{row.first} and {row.second} both chose a side on {row.found.n} pairs"
        point += f" of {row.found.pairs}."
        if ac1.low is not None:
            point += f" Their AC1's 95% interval, {number(ac1.low)} to {number(ac1.high)}, "
            if excludes_zero(ac1.low, ac1.high):
                point += "excludes zero."
            else:
                point += "includes zero: they may agree only by chance."
        points.append(point)
    shown: list[Column[Published]] = published_columns(
        lambda row: number(row.published, 4), lambda row: number(row.recomputed, 4)
    )
    return [
        Text(_CREDIT, "small"),
        *(Heading("Findings", "findings"), Points(points)),
        Heading("Published figures", "published"),
        Shown("published", MATCH_RULE, shown, published),
        Heading("Concordance", "concordance"),
        concordance_table(rows, " The intervals and the last column are the kit's additions."),
    ]
