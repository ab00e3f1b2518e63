"""Tells what a bare table lacks from what it was never meant to have."""

import pandas as pd

from empathykit.analysis.missing import FEW, count_missing, thirds, were_skipped
from empathykit.analysis.ratings.long import Long, row_name
from empathykit.analysis.ratings.table import RESPONSE, Absent
from empathykit.analysis.ratings.trials import TRIAL

_ARM = ["rater", "source", "condition"]
_NOT_RANDOM = 0.001  # strict, since a judge may have been given a random sample
_NO_RATING = "no rating in the table"


def blanks_of(long: Long, frame: pd.DataFrame) -> pd.DataFrame:
    """The cells with no rating, with their roles spelt as in `frame`, which has the others."""
    blanks = pd.DataFrame(list(long.blanks), columns=["row", "column"])
    for role in (*TRIAL, "dimension"):
        if role in long.layout.headed:
            blanks[role] = blanks["column"].map(long.layout.headed[role])
        elif role in long.layout.roles and frame[role].notna().any():
            cells = pd.Series([row[long.layout.roles[role]] for row in long.table.rows])
            spelt = dict(zip(cells[frame["row"]], frame[role], strict=True))
            blanks[role] = [spelt.get(cell, cell) for cell in cells[blanks["row"]]]
        else:
            blanks[role] = blanks["row"].map(row_name) if role == "item" else frame[role].iloc[0]
    return blanks


def absent_in(frame: pd.DataFrame, blanks: pd.DataFrame, notes: list[str]) -> Absent | None:
    """Of one dimension. `frame` has each rating as a number, with its `row` in the table."""
    is_here = blanks["dimension"].isin(frame["dimension"].unique()) | frame["dimension"].hasnans
    blanks = blanks[is_here & blanks["source"].isin(frame["source"].unique())]
    cells = pd.concat([frame, blanks]).reindex(columns=["row", *TRIAL, "rating"])
    cells = cells.astype({"condition": object}).drop_duplicates(TRIAL).sort_values("row")
    is_person = frame["rater_kind"] == "human"
    judges = sorted(frame.loc[~is_person, "rater"].unique())
    people = frame.loc[is_person & ~frame["excluded"].isin([True]), "rater"].unique()

    responses = frame[RESPONSE].drop_duplicates()
    if len(judges) == 1 and 2 * is_person.sum() < len(responses):
        # Most responses have this judge's rating alone, so a blank does not show that none came.
        of_judge = cells.loc[cells["rater"] == judges[0], RESPONSE]
        responses = pd.concat([responses, of_judge]).drop_duplicates()
    every = cells[["item"]].drop_duplicates().merge(frame[["source"]].drop_duplicates(), "cross")
    every = every.merge(responses.assign(rating=1.0), "left")
    every = every if _is_meant_to_be_full(every, ["item"]) else every.dropna()
    cells = cells.merge(responses)

    theirs = cells[cells["rater"].isin(people)]
    lost = [_unanswered(theirs, responses).assign(rater_kind="human")]
    theirs = theirs.merge(theirs.dropna(subset="rating")[_ARM].drop_duplicates())
    if were_skipped(theirs):
        lost.append(theirs[theirs["rating"].isna()].assign(rater_kind="human"))
    by_people = thirds(frame[is_person], frame["rating"].min(), frame["rating"].max())
    for judge in judges:
        failed = _of_judge(cells[cells["rater"] == judge], responses, by_people, notes)
        lost.append(failed.assign(rater_kind="llm"))
    ratings = pd.concat(lost).drop_duplicates(TRIAL)[[*TRIAL, "rater_kind"]]
    if ratings.empty and not every["rating"].hasnans:
        return None
    return Absent(every.assign(reason=_NO_RATING), ratings.assign(reason=None))


def _is_meant_to_be_full(cells: pd.DataFrame, unit: list[str]) -> bool:
    """Some source has nearly all its cells, and most units lack nothing. No sample looks so."""
    if not cells["rating"].hasnans:
        return False
    is_given = cells.assign(given=cells["rating"].notna())
    best = is_given.groupby("source")["given"].mean().max()
    return bool(best > 1 - FEW and is_given.groupby(unit)["given"].all().mean() > 0.5)


def _unanswered(cells: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """What raters left out of the items that they took up, if they were to rate all of each."""
    given = cells.dropna(subset="rating")
    shown = given[_ARM].drop_duplicates()
    asked = given[["rater", "item"]].drop_duplicates().merge(shown).merge(responses)
    asked = asked.merge(given, "left", TRIAL)
    return asked[asked["rating"].isna() & _is_meant_to_be_full(asked, ["rater", "item"])]


def _of_judge(
    cells: pd.DataFrame, responses: pd.DataFrame, by_people: pd.DataFrame, notes: list[str]
) -> pd.DataFrame:
    """A judge failed on its blank cells, but for those of the items after its last rating.

    What else it lacks is unfinished, unless people rated that unlike the rest.
    """
    order = pd.Series(pd.factorize(cells["item"])[0], cells.index)
    is_blank = cells["rating"].isna() & (order <= order[cells["rating"].notna()].max())
    failed = pd.concat([cells[is_blank], _unanswered(cells, responses)])
    done = pd.concat([cells.dropna(subset="rating"), failed]).drop_duplicates(RESPONSE)
    asked = responses[responses["source"].isin(cells["source"].unique())]
    asked = asked.merge(done[RESPONSE].assign(rating=1.0), "left")
    if (rest := asked[asked["rating"].isna()]).empty:
        return failed
    if any(r.uneven for r in count_missing(asked.merge(by_people), "people", alpha=_NOT_RANDOM)):
        shown = cells[_ARM].drop_duplicates()
        return pd.concat([failed, rest.merge(shown)])
    notes.append(
        f"The judge {cells['rater'].iloc[0]} has not rated {len(rest):,} of {len(asked):,} "
        "responses. That is taken to be unfinished work or a sample, and not failure."
    )
    return failed
