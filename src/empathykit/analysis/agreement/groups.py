"""Which raters are experts, which are judges, and which are the crowd."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from empathykit.analysis.agreement.panel import CROWD, EXPERTS, JUDGES, MOST_NAMED
from empathykit.analysis.ratings.kinds import chosen, named_like_models
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.headings import is_model

_WORDS = {
    **dict.fromkeys(("expert", "clinician", "professional"), EXPERTS),
    **dict.fromkeys(("crowd", "crowdworker", "human", "people", "person", "participant"), CROWD),
    **dict.fromkeys(("judge", "llm", "llmjudge", "model", "ai"), JUDGES),
}
_EXPERT = re.compile(r"expert(?!ise)")
_OF_SEVERAL = re.compile(
    r"^(experts|humans|people|crowd)$|(?<![a-z\d])(expert|human|crowd)?s?"
    r"(mean|median|average|avg|consensus|majority|gold)(?![a-z\d])"
)


def groups_in(
    table: Table,
    frame: pd.DataFrame,
    experts: Sequence[str],
    judges: Sequence[str],
    notes: list[str],
) -> dict[str, str]:
    """Each rater's group: by the options, else by the table's columns, else by the rater's name."""
    stated = frame.drop_duplicates(["rater", "group", "rater_kind"])
    if len(twice := stated[stated.duplicated("rater")]):
        rater, row = twice[["rater", "row"]].iloc[0]
        raise EmpathyKitError(
            f"{table.place(row)}: the rater '{rater}' is in another group here than in an earlier "
            "row. Give each rater one group, and different raters different names."
        )
    entries = stated[["rater", "group", "rater_kind", "row"]].to_numpy().tolist()
    known_as = {rater: [rater, *filter(None, [group])] for rater, group, *_ in entries}
    named = {EXPERTS: chosen(experts, known_as, "--experts")}
    named[JUDGES] = chosen(judges, known_as, "--judges")
    if both := named[EXPERTS] & named[JUDGES]:
        raise EmpathyKitError(f"--experts and --judges both name {listing(sorted(both))}. Choose.")

    found, guesses, guessed, doubted = {}, _by_name(list(known_as)), [], []
    for rater, word, kind, row in entries:
        if given := next((name for name, raters in named.items() if rater in raters), None):
            found[rater] = given
            continue
        group, guess = _stated(word, kind, table.place(row), bool(experts)), guesses.get(rater)
        if guess and not (group or named[guess] or (kind and guess == JUDGES)):
            group = guess
            guessed.append(rater)
        elif is_model(rater) and not (kind or _group_called(word)):
            doubted.append(rater)
        found[rater] = CROWD if group == EXPERTS and experts else group or CROWD
    if guessed:
        notes.append(
            f"The groups of {listing(guessed)} were taken from their names. If that is wrong, use "
            "--experts and --judges."
        )
    if doubted:
        notes.append(named_like_models(doubted))
    check_size(found)
    return found


def summaries(groups: Mapping[str, str]) -> list[str]:
    """Such as a median beside the people that it is of. It would agree with them by its making."""
    found = []
    for group in (EXPERTS, CROWD):
        members = [rater for rater in groups if groups[rater] == group]
        derived = [rater for rater in members if _OF_SEVERAL.search(rater.casefold())]
        found += derived if len(members) - len(derived) > 1 else []
    return found


def _group_called(word: str) -> str | None:
    return _WORDS.get(fold(word).removesuffix("s"))


def _stated(word: str, kind: str, place: str, experts_named: bool) -> str | None:
    """The group that a row states. `human` as its kind leaves open which people."""
    group, of_kind = _group_called(word), _group_called(kind)
    if kind and not of_kind:
        raise EmpathyKitError(f"{place}: the rater_kind '{kind}' is unknown. Write human or llm.")
    if of_kind == JUDGES or not word:
        return None if of_kind == CROWD else of_kind
    if not (group or experts_named):
        raise EmpathyKitError(
            f"{place}: '{word}' is not a group that the kit knows. Write experts, crowd or "
            "judges, or name the experts with --experts."
        )
    return group or CROWD


def _by_name(raters: Sequence[str]) -> dict[str, str]:
    """What raters' own names suggest. A table of nothing but `judge1`, `judge2` is of people."""
    names = {rater: rater.casefold() for rater in raters}
    all_judges = all("judge" in name for name in names.values())
    return {
        rater: JUDGES if is_judge else EXPERTS
        for rater, name in names.items()
        if (is_judge := is_model(name) or ("judge" in name and not all_judges))
        or _EXPERT.match(name)
    }


def check_size(groups: Mapping[str, str]) -> None:
    if (count := list(groups.values()).count(JUDGES)) > MOST_NAMED:
        raise EmpathyKitError(
            f"There are {count:,} judges, and a report can compare {MOST_NAMED}. Check who is "
            "marked as a judge, or report on some at a time."
        )
