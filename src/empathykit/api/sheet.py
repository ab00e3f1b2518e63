"""Makes a study from one sheet of prompts, responses and ratings, whole or not at all."""

import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from empathykit.analysis.ratings import Ratings, Reading
from empathykit.analysis.ratings.long import Long, read_long
from empathykit.analysis.ratings.reading import NEEDS, dimensions_of
from empathykit.api.study import Study
from empathykit.errors import EmpathyKitError, listing
from empathykit.io import files
from empathykit.io.tables import csv_text, unguarded
from empathykit.study.records import HUMAN, PLAIN
from empathykit.study.settings import DESIGN, MODELS
from empathykit.study.settings.layout import lay_out, reference, without_models
from empathykit.study.settings.rubric import FOLDER

Texts = dict[str, dict[str, str]]  # item -> source -> its response
_RUBRIC = "sheet"


def study_from_sheet(root: Path, sheet: Path, reading: Reading) -> str:
    """Returns what the study holds, in words."""
    if (root / DESIGN).exists():
        raise EmpathyKitError(f"{root} is a study already. Name a new folder.")
    long = read_long(sheet, reading, NEEDS)
    parts = dimensions_of(long, reading)
    human = _human_source(sheet, parts)
    prompts, texts = _texts(long, human)
    roles = long.layout.roles
    has_ids = roles.get("item", roles["prompt"]) != roles["prompt"]
    ids = {item: item if has_ids else f"item-{n:04}" for n, item in enumerate(prompts, 1)}
    tables = {
        "items": (
            ["item", "utterance", "reply"],
            [[ids[item], prompt, texts[item][human]] for item, prompt in prompts.items()],
        ),
        "responses": (
            ["item", "source", "text"],
            [
                [ids[item], s, text]
                for item in texts
                for s, text in texts[item].items()
                if s != human
            ],
        ),
        "ratings": (
            ["rater", "item", "source", "dimension", "rating"],
            _ratings(parts, human, ids),
        ),
    }
    root.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root if root.is_dir() else root.parent, prefix=".init-") as name:
        draft = Path(name) / "study"
        lay_out(draft, {MODELS: without_models()})
        _fit_settings(draft, sheet, parts, len(prompts))
        paths = {stage: Path(name) / stage / f"{sheet.stem}.csv" for stage in tables}
        for stage, (header, rows) in tables.items():
            files.write_text(paths[stage], csv_text(header, rows))
        study = Study(draft)
        with redirect_stderr(StringIO()):  # the stages would describe these tables, not the sheet
            study.items(paths["items"])
            if tables["responses"][1]:
                study.import_responses(paths["responses"])
            if tables["ratings"][1]:
                study.import_ratings(paths["ratings"])
        stored = len(study.table("ratings"))
        _move(draft, root)
    summary = (
        f"Made a study in {root}: {len(prompts):,} prompts, {sum(map(len, texts.values())):,} "
        f"responses and {stored:,} ratings."
    )
    if human != HUMAN:
        summary += f" The source '{human}' is called '{HUMAN}' there."
    if left := sum(len(part.frame) for part in parts) - stored:
        summary += f"\nRatings by LLM judges, or marked as excluded, were left out: {left:,}."
    return summary


def _human_source(sheet: Path, parts: Sequence[Ratings]) -> str:
    frames = [part.frame[part.frame["source_kind"] == "human"] for part in parts]
    humans = sorted({source for frame in frames for source in frame["source"]})
    if len(humans) != 1:
        sources = dict.fromkeys(source for part in parts for source in part.sources)
        raise EmpathyKitError(
            f"{sheet}: a study has one source that people wrote, and the sheet has {len(humans)} "
            f"among {listing(sources)}. Name it with --humans NAME. `empathykit report --ratings` "
            "reads the sheet as it is."
        )
    return str(humans[0])


def _texts(long: Long, human: str) -> tuple[dict[str, str], Texts]:
    """Each item's prompt and responses. Of the rows about one, any may hold the text."""
    table, roles = long.table, long.layout.roles
    prompt = roles.get("prompt")
    if prompt is None:
        raise table.absent("prompt", "A study needs the prompts: add --column prompt=NAME.")
    columns = dict(long.layout.texts)
    for source in long.frame["source"].unique():
        if "source" in roles and "text" in roles:
            columns[source] = roles["text"]
        elif source not in columns:
            fix = "add --column text=NAME" if "source" in roles else "give their column that name"
            wanted = "text" if "source" in roles else f"{source} answer"
            raise table.absent(wanted, f"A study needs the responses of {source}: {fix}.")

    found: dict[tuple[str, str | None], str] = {}  # the prompt is under None
    rated = long.frame[["row", "item", "source"]].drop_duplicates().to_numpy().tolist()
    for row, item, source in rated:
        beside = long.layout.texts or {source: columns[source]}
        for whose, column in ((None, prompt), *beside.items()):
            text = unguarded(table.rows[row][column])
            if text and found.setdefault((item, whose), text).split() != text.split():
                raise EmpathyKitError(
                    f"{table.place(row, column)}: an earlier row has another text for this item. "
                    "Make them the same, or give each prompt an id of its own."
                )
    for row, item, source in rated:
        for whose in (None, source, human):
            if (item, whose) not in found:
                what = f"response from {whose}" if whose else "prompt"
                raise EmpathyKitError(
                    f"{table.place(row)}: this item has no {what}, which a study needs. Fill it "
                    "in, or remove the item's rows."
                )
    prompts = {item: text for (item, whose), text in found.items() if whose is None}
    texts: Texts = {item: {} for item in prompts}
    for (item, whose), text in found.items():
        if whose:
            texts[item][whose] = text
    return prompts, texts


def _ratings(parts: Sequence[Ratings], human: str, ids: dict[str, str]) -> list[list[str]]:
    rows = []
    for part in parts:
        frame = part.frame[
            part.frame["rater_kind"].eq("human") & ~part.frame["excluded"].isin([True])
        ]
        if part.continuous:
            raise EmpathyKitError(
                "A study cannot be made from ratings on a continuous scale. "
                "`empathykit report --ratings` reads the sheet as it is."
            )
        if part.simulated or frame.duplicated(["rater", "item", "source"]).any():
            raise EmpathyKitError(
                "A study takes real people's ratings, each under its rater's own id. "
                "`empathykit report --ratings` reads the sheet as it is."
            )
        for rater, item, source, rating in frame[["rater", "item", "source", "rating"]].to_numpy():
            named = HUMAN if source == human else source
            rows.append([rater, ids[item], named, _name(part), part.labels[rating]])
    return rows


def _name(part: Ratings) -> str:
    """A dimension's, as a rubric allows it."""
    return re.sub(r"[^a-z0-9]+", "_", (part.dimension or PLAIN).casefold()).strip("_")


def _fit_settings(root: Path, sheet: Path, parts: Sequence[Ratings], count: int) -> None:
    design = tomlkit.parse(files.read_text(reference() / DESIGN))
    design["title"] = f"Ratings in {sheet.name}"
    design["items"]["count"] = count
    if len(parts) == 1 and parts[0].dimension is None and min(parts[0].labels) == 1:
        design["scale"]["labels"] = list(parts[0].labels.values())
    else:
        blocks = [
            {
                "name": _name(part),
                "question": part.question
                or f"How would you rate the reply on {part.dimension or PLAIN}?",
                "labels": list(part.labels.values()),
                "lowest": min(part.labels),
                "higher_is_better": part.higher_is_better,
            }
            for part in parts
        ]
        files.write_text(root / FOLDER / f"{_RUBRIC}.toml", tomlkit.dumps({"dimensions": blocks}))
        design["scale"]["rubric"] = _RUBRIC
    files.write_text(root / DESIGN, tomlkit.dumps(design))


def _move(draft: Path, root: Path) -> None:
    if not root.exists():
        draft.rename(root)
        return
    # The design file marks a folder as a study, so its folder goes last.
    names = sorted((path.name for path in draft.iterdir()), key=DESIGN.startswith)
    if taken := [name for name in names if (root / name).exists()]:
        raise EmpathyKitError(f"{root} has {listing(taken)} already. Name a new folder.")
    for name in names:
        (draft / name).rename(root / name)
