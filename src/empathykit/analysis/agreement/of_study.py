"""A study's ratings, with its raters in groups."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from empathykit.analysis.agreement.groups import check_size
from empathykit.analysis.agreement.panel import (
    COLUMNS,
    CROWD,
    EXPERTS,
    JUDGES,
    UNDER_CONDITIONS,
    Panel,
)
from empathykit.analysis.missing.in_study import absent_in_study
from empathykit.analysis.ratings.kinds import chosen
from empathykit.errors import EmpathyKitError
from empathykit.study.settings import Settings, match_name
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.pseudonyms import Pseudonyms
from empathykit.study.views.tables import ratings_table


def panel_of(settings: Settings, store: Store, contents: Contents, experts: Sequence[str]) -> Panel:
    """An expert is named by id or pseudonym, or by the file that their ratings came from."""
    everything, notes = ratings_table(settings, contents, with_excluded=True), []
    frame = everything[~everything["excluded"]]
    if examples := contents.example_items:
        frame = frame[~frame["item"].isin(examples)]
        notes.append(f"Prompts that are a judge's examples are left out: {len(examples):,}.")
    if frame.empty:
        raise EmpathyKitError(
            "The study has no ratings yet that count. Run `empathykit judge` and `empathykit "
            "import FILE` first, or name a table of ratings with --ratings."
        )
    kinds = dict(zip(everything["rater"], everything["rater_kind"], strict=True))
    groups = {rater: JUDGES if kind == "llm" else CROWD for rater, kind in kinds.items()}
    groups |= dict.fromkeys(experts_in(store, contents, experts), EXPERTS)
    check_size(groups)
    if gone := [groups[rater] for rater in set(everything.loc[everything["excluded"], "rater"])]:
        among = f", {gone.count(EXPERTS):,} of them among the experts" if EXPERTS in gone else ""
        notes.append(
            f"The exclusion rules leave out {len(gone):,} of the people{among}. "
            "`empathykit participants` says why."
        )

    dimensions = list(settings.rubric.dimensions)
    rows = frame.assign(group=frame["rater"].map(groups)).astype({"rating": float})
    rows = rows.filter([*COLUMNS, "condition"])
    if "condition" in rows:
        notes.append(UNDER_CONDITIONS)
    baseline = match_name(settings.plan.baseline, contents.sources)
    lost = {
        dimension.name: absent.ratings[~absent.ratings["item"].isin(examples)]
        for dimension in dimensions
        if (absent := absent_in_study(contents, dimension.name))
    }
    return Panel(rows, dimensions, notes, bool(frame["simulated"].any()), baseline, lost)


def experts_in(store: Store, contents: Contents, experts: Sequence[str]) -> set[str]:
    if not experts:
        return set()
    people = {rating.rater for rating in contents.ratings if rating.rater_kind == "human"}
    names = [Path(name).name if Path(name).is_file() else name for name in experts]
    return chosen(names, _names(store, contents, people), "--experts")


def _names(store: Store, contents: Contents, people: set[str]) -> dict[str, list[str]]:
    ids, files = Pseudonyms(store, contents, create=False).ids(), defaultdict(set)
    origins = {batch.id: batch.origin for batch in contents.imports}
    for rating in contents.ratings:
        files[rating.rater].add(origins.get(rating.batch or "", ""))
    return {
        rater: list(filter(None, [*sorted(files[rater]), ids.get(rater), rater]))
        for rater in sorted(people)
    }
