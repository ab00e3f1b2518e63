"""What a table says of each trial beside the rating: its condition, and the rater's guess."""

import pandas as pd

from empathykit.analysis.ratings.long import Long
from empathykit.analysis.ratings.notes import Limit
from empathykit.analysis.ratings.options import Unclear
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables.cells import id_key
from empathykit.io.tables.headings import is_undecided, kind_guessed

MOST_CONDITIONS = 12
TRIAL = ["rater", "item", "source", "condition"]


def conditions_of(long: Long, frame: pd.DataFrame, notes: list[str]) -> "pd.Series[str] | None":
    """None if the table has no column that can be a second factor. A judge may have seen none."""
    if "condition" not in frame or frame["condition"].isna().all():
        return None
    column = long.layout.roles["condition"]
    title, known = long.table.header[column], frame.dropna(subset="condition")
    levels, cells = known["condition"].nunique(), known.groupby(["source", "condition"]).ngroups
    if levels > MOST_CONDITIONS:
        notes.append(
            f"'{title}' has {levels:,} levels, and a second factor may have {MOST_CONDITIONS}, so "
            "the results pool them. --where reads one level at a time."
        )
        return None
    sources = known["source"].nunique()
    if min(levels, sources) > 1 and cells == max(levels, sources):
        note = (
            f"'{title}' goes with the source, so it is not analysed, and a difference between "
            "sources may be its effect. To tell, rate each source under each condition."
        )
        pairs = known[["source", "condition"]].drop_duplicates().to_numpy()
        is_a_copy = all(id_key(source) == id_key(level) for source, level in pairs)
        notes.append(note if is_a_copy else Limit(note))
        return None
    evaluator = frame["rater"].where(frame["rater_kind"] == "llm", "")
    gaps = frame["condition"].isna() & evaluator.isin(evaluator[frame["condition"].notna()])
    if gaps.any():
        raise Unclear(
            f"{long.table.place(frame.loc[gaps, 'row'].iloc[0], column)}: this rating has no "
            "condition. Fill it in, with a name such as 'unlabelled' if nothing was shown.",
            {f"'{title}' is no factor of the study": ["--column", f"ignore={title}"]},
        )
    return frame["condition"]


def guesses_of(long: Long, frame: pd.DataFrame, notes: list[str]) -> "pd.Series[str] | None":
    """Each is "human" or "llm". One that any row of a trial gives holds for all its dimensions."""
    if "guess" not in frame or frame["guess"].isna().all():
        return None
    table, column = long.table, long.layout.roles["guess"]
    kinds = dict(zip(frame["source"].map(id_key), frame["source_kind"], strict=True))
    cells = frame["guess"].dropna()
    meanings = {cell: kinds.get(id_key(cell)) or kind_guessed(cell) for cell in cells.unique()}
    if not any(meanings.values()):
        notes.append(
            f"'{table.header[column]}' was not read as guesses at the author, since it holds "
            f"{listing(meanings, 3)}. Write each guess as human or llm."
        )
        return None
    undecided = cells.map(is_undecided)
    if len(unknown := cells[cells.map(meanings).isna() & ~undecided]):
        row = frame.loc[frame["guess"] == unknown.iloc[0], "row"].iloc[0]
        raise EmpathyKitError(
            f"{table.place(row, column)}: the guess '{unknown.iloc[0]}' is unknown. Write human "
            "or llm, or leave the cell empty."
        )
    if undecided.any():
        notes.append(f"Guesses of {listing(cells[undecided].unique())} count as no guess.")
    if "rater" not in long.layout.roles or frame.duplicated([*TRIAL, "dimension"]).any():
        return frame["guess"].map(meanings)  # the rows of one trial cannot be told
    by_trial = frame.assign(guess=frame["guess"].map(meanings)).groupby(TRIAL, dropna=False)
    if len(torn := frame.loc[by_trial["guess"].transform("nunique") > 1, "row"]):
        raise EmpathyKitError(
            f"{table.place(torn.iloc[0], column)}: this rater has another guess about this "
            "response in a later row. Give one guess for all its dimensions."
        )
    return by_trial["guess"].transform("first")
