"""How far the participants' lists are filled, and the command that fills the rest."""

from dataclasses import dataclass

from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import (
    standing,
    unfilled,
    why_outdated,
    work_done,
    work_that_counts,
)
from empathykit.study.views.sources import sources_to_deal


@dataclass(frozen=True)
class Recruiting:
    lists: int
    filled: int  # by someone whose ratings count
    command: str | None  # None once nobody more is needed


def recruiting(people: People, store: Store) -> Recruiting | None:
    """None before the first `assign`."""
    stored, contents = people.contents.lists, people.contents
    if not stored:
        return None
    lists = standing(stored, contents)
    wanted = [each for each in lists if not each.repeat]
    filled = len(wanted) - len(unfilled(wanted, work_that_counts(people)))
    open_lists = unfilled(lists, work_done(contents))

    listed = {response for each in lists for response in each.responses}
    shown = {each.source for each in contents.responses.values() if each.id in listed}
    due = (contents.responses.get((item, each.source)) for each in lists for item in each.dialogues)
    is_behind = not shown.issuperset(sources_to_deal(contents)) or any(
        response and response.id not in listed for response in due
    )
    if len(open_lists) == len(lists) and _rated_without_lists(contents):
        command = None
    elif why_outdated(stored, contents) or is_behind:
        command = "empathykit assign"
    elif open_lists and _has_pack(store):
        command = "empathykit import EXPORT"
    elif open_lists:
        command = "empathykit serve"
    elif filled < len(wanted):
        command = "empathykit assign"  # it repeats the lists of those who are left out
    else:
        command = None
    return Recruiting(len(wanted), filled, command)


def _rated_without_lists(contents: Contents) -> bool:
    """Whether ratings were brought in after the last lists, as from a survey of one's own."""
    later: set[str | None] = set()
    for batch in contents.batches.values():
        later = set() if batch.kind == "lists" else later | {batch.id}
    return any(rating.batch in later for rating in contents.ratings if rating.rater_kind == "human")


def _has_pack(store: Store) -> bool:
    """Whether the lists went to another platform, and not to the kit's own site."""
    return (store.folder / "packs").is_dir() and not store.site.path.exists()
