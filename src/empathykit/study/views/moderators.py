"""What is known of a study's raters and prompts, as further columns of its ratings table."""

from collections import defaultdict
from typing import TYPE_CHECKING

from empathykit.errors import EmpathyKitError, suggest
from empathykit.io.tables.cells import fold, number
from empathykit.study.store.contents import Contents

if TYPE_CHECKING:
    import pandas as pd

Known = dict[tuple[str, str], dict[str, str]]  # by `rater` or `item`, and name: by id


def known_columns(contents: Contents) -> Known:
    known: Known = defaultdict(dict)
    for rater in contents.raters.values():
        for name, value in (*(rater.columns or {}).items(), *rater.scores.items()):
            known["rater", name][rater.id] = str(value)
    for item in contents.items.values():
        for name, text in (item.columns or {}).items():
            known["item", name][item.id] = text
    return dict(known)


def column_of(name: str, ratings: "pd.DataFrame", contents: Contents) -> "pd.Series":
    """Its value for each rating: numbers if all its values are, and otherwise text."""
    known = known_columns(contents)
    found = [key for key in known if fold(key[1]) == fold(name)]
    if not found:
        hint = suggest(name, [title for _, title in known]) if known else ""
        raise EmpathyKitError(
            f"Neither the raters nor the prompts have a column '{name}'. {hint} A rater's is a "
            "questionnaire's score, and a prompt's comes with `empathykit items --from TABLE`."
        )
    if len(found) > 1:
        both = " and ".join(f"the {whose}s' '{title}'" for whose, title in found)
        raise EmpathyKitError(f"The column '{name}' could be {both}. Rename one of them.")
    ids, values = ratings[found[0][0]], known[found[0]]
    numbers = {key: number(value) for key, value in values.items()}
    return ids.map(values if None in numbers.values() else numbers)
