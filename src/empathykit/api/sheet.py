"""Makes a study from one sheet of prompts, responses and ratings, whole or not at all."""

from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from empathykit.analysis.ratings import Ratings, Reading
from empathykit.analysis.ratings.long import Long, read_long
from empathykit.analysis.ratings.reading import NEEDS, dimensions_of
from empathykit.analysis.ratings.trials import TRIAL
from empathykit.api.sheet_design import (
    condition_name,
    dimension_name,
    human_sources,
    write_design,
)
from empathykit.api.study import Study
from empathykit.errors import EmpathyKitError, listing
from empathykit.io import files
from empathykit.io.tables import csv_text, unguarded
from empathykit.study.records import HUMAN
from empathykit.study.settings import DESIGN, MODELS
from empathykit.study.settings.layout import lay_out, without_models

Texts = dict[str, dict[str, str]]  # item -> source -> its response


def study_from_sheet(root: Path, sheet: Path, reading: Reading) -> str:
    """Returns what the study holds, in words."""
    if (root / DESIGN).exists():
        raise EmpathyKitError(f"{root} is a study already. Name a new folder.")
    long = read_long(sheet, reading, NEEDS)
    parts = dimensions_of(long, reading)
    if not long.scales.is_declared and any(part.continuous for part in parts):
        raise EmpathyKitError(
            f"{sheet}: the ratings are on a slider, whose ends they may not reach, and a study "
            "cannot change those later. Give them with --scale, as in --scale slider:0-100."
        )
    human = _human_source(sheet, parts)
    prompts, texts = _texts(long, human)
    roles = long.layout.roles
    has_ids = roles.get("item", roles["prompt"]) != roles["prompt"]
    ids = {item: item if has_ids else f"item-{n:04}" for n, item in enumerate(prompts, 1)}
    ratings = _ratings(parts, human, ids)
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
        "ratings": (list(ratings.columns), ratings.to_numpy().tolist()),
    }
    root.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root if root.is_dir() else root.parent, prefix=".init-") as name:
        draft = Path(name) / "study"
        lay_out(draft, {MODELS: without_models()})
        write_design(draft, sheet, parts, ratings, len(prompts))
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
    if "condition" in ratings:
        summary += (
            f"\nConditions: {listing(ratings['condition'].unique(), 12)}. Before you show them to "
            f"anyone else, give each its `text` in {DESIGN}."
        )
    if left := sum(len(part.frame) for part in parts) - stored:
        summary += f"\nRatings by LLM judges, or marked as excluded, were left out: {left:,}."
    return summary


def _human_source(sheet: Path, parts: Sequence[Ratings]) -> str:
    """The one that the study calls `human`: the source of that name, or else the first."""
    humans = human_sources(parts)
    if not humans:
        sources = dict.fromkeys(source for part in parts for source in part.sources)
        raise EmpathyKitError(
            f"{sheet}: a study needs a source that people wrote, and the sheet has none among "
            f"{listing(sources)}. Name it with --humans NAME. `empathykit report --ratings` "
            "reads the sheet as it is."
        )
    return humans[0]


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


def _ratings(parts: Sequence[Ratings], human: str, ids: dict[str, str]) -> pd.DataFrame:
    """People's ratings as text, under the names that the study has for things."""
    frames = []
    for part in parts:
        frame = part.frame[
            part.frame["rater_kind"].eq("human") & ~part.frame["excluded"].isin([True])
        ]
        if part.simulated or frame.duplicated(TRIAL).any():
            raise EmpathyKitError(
                "A study takes real people's ratings, each under its rater's own id. "
                "`empathykit report --ratings` reads the sheet as it is."
            )
        frames.append(
            frame[[*TRIAL, "guess"]].assign(
                item=frame["item"].map(ids),
                source=frame["source"].replace(human, HUMAN),
                condition=frame["condition"].map(condition_name, na_action="ignore"),
                dimension=dimension_name(part),
                rating=frame["rating"].map(str if part.continuous else part.labels),
            )
        )
    return pd.concat(frames, ignore_index=True).dropna(axis="columns", how="all").fillna("")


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
