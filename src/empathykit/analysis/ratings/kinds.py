"""Which raters and sources are people and which are models, where no column says."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.io.tables import fold
from empathykit.io.tables.cells import id_key
from empathykit.io.tables.headings import is_model, is_only_person, is_person
from empathykit.study.records import HUMAN

_FIRST_NAMES = ("claude", "gemma")


def judges_among(frame: pd.DataFrame, named: Sequence[str], notes: list[str]) -> set[str]:
    """Those that --judges names, or else those that are named after models."""
    raters = list(frame["rater"].unique())
    pairs = frame[["rater", "source"]].drop_duplicates().drop_duplicates("rater", keep=False)
    # `gpt-4-r07`, who rated only gpt-4, is a participant in that arm.
    in_arms = {r for r, s in pairs.to_numpy() if fold(s) in fold(r) and fold(s) != fold(r)}
    models = [rater for rater in raters if is_model(rater) and rater not in in_arms]
    judges = chosen(named, {rater: [rater] for rater in raters}, "--judges")
    if not named and any(fold(name) not in _FIRST_NAMES for name in models):
        judges = set(models)
        notes.append(
            "The table has no rater_kind column, so the raters named after models are taken to be "
            f"LLM judges: {listing(models)}. If that is wrong, add the column or use --judges."
        )
    elif not named:
        notes.append("The table has no rater_kind column, so every rater is taken to be a person.")
    if doubted := [name for name in models if name not in judges]:
        notes.append(named_like_models(doubted))
    return judges


def named_like_models(raters: Sequence[str]) -> str:
    return (
        f"These count as people, although they are named like models: {listing(raters)}. If "
        "that is wrong, add them to --judges."
    )


def humans_among(
    sources: Sequence[str], named: Sequence[str], notes: list[str], column: str = "source_kind"
) -> set[str]:
    """Those that --humans names, or else those that are named after people.

    Beside `human`, the whole name must say so, since `doctor-style` may be a model's prompt.
    """
    if named:
        return chosen(named, {source: [source] for source in sources}, "--humans", "source")
    called_human = [source for source in sources if id_key(source) == HUMAN]
    is_human = is_only_person if called_human else is_person
    humans = [source for source in sources if source in called_human or is_human(source)]
    if len(humans) == 1:
        notes.append(
            f"The table has no {column} column, so only '{humans[0]}' is taken to be human."
        )
    elif humans:
        names = listing(f"'{source}'" for source in humans)
        notes.append(
            f"The table has no {column} column, so these are taken to be human: {names}. If "
            "that is wrong, name the human sources with --humans."
        )
    else:
        notes.append(
            f"The table has no {column} column and no source 'human', so every source is taken "
            "to be a model. Name any that people wrote with --humans."
        )
    return set(humans)


def chosen(
    patterns: Sequence[str], known_as: Mapping[str, Iterable[str]], option: str, role: str = "rater"
) -> set[str]:
    """Those that the patterns name. `known_as` has the names of each, and `*` is any text."""
    found = set()
    for pattern in patterns:
        wanted = pattern.strip().casefold().replace("[", "[[]")
        matching = {
            rater
            for rater, names in known_as.items()
            if any(fnmatchcase(name.casefold(), wanted) for name in names)
        }
        if not matching:
            names = dict.fromkeys(name for names in known_as.values() for name in names)
            raise EmpathyKitError(f"{option}: no {role} is '{pattern}'. {suggest(pattern, names)}")
        found |= matching
    return found
