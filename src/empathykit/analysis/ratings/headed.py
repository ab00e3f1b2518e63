"""What the headings of a wide table name: raters, sources, dimensions, or several of those."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import permutations
from math import prod

from empathykit.analysis.ratings.named import distinct
from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.strays import is_summary
from empathykit.analysis.ratings.table import MOST_SOURCES
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.columns import first_spelling
from empathykit.io.tables.headings import (
    is_crossed,
    is_model,
    is_numbered_rater,
    is_person,
    is_source,
    split_headings,
    without_filler,
    words_in,
)
from empathykit.io.tables.roles import BARE_NAMES
from empathykit.study.settings import require_name

Part = dict[int, str]  # column -> one of the names in its heading
Names = dict[str, Part]  # by role

ROLES = ("source", "rater", "dimension")
_QUALITY = re.compile(
    r"empath|quality|helpful|warmth|accura|clarity|compassion|safety|relevan|fluen|overall|^q\d+$"
)
_TEXT_WORDS = set(BARE_NAMES["text"])
_NOT_A_RATER = ("length", "len", "diff", "difference", "time", "rank")


def names_in_headings(
    table: Table,
    columns: Sequence[int],
    wording: Sequence[int],
    roles: Collection[str],
    stated: Sequence[str],
    compares_sources: bool,
) -> Names:
    """`wording` are the columns of text, and `stated` the roles that --headings gives."""
    whole = {at: table.header[at] for at in columns}
    open_roles = [role for role in ROLES if role not in roles]
    if "dimension" in roles and "rater" in roles and not compares_sources and not stated:
        open_roles = open_roles if any(map(is_source, whole.values())) else []
    if not open_roles:
        raise table.absent("rating", "Name the right one with --column rating=NAME.")
    parts = _parts(whole)
    if stated:
        problem = f"--headings {','.join(stated)}: name roles that no column has."
        order = [require_name(role, open_roles, problem) for role in stated]
        parts = [whole] if len(order) == 1 else parts
        if len(parts) != len(set(order)):
            raise EmpathyKitError(
                f"{table.name}: the headings {listing(whole.values(), 4)} do not each hold "
                f"{len(order)} names. Correct --headings, or write them like 'Human R1'."
            )
        return _named(order, parts)

    has_texts = [len(texts_of(table, wording, set(part.values()))) > 1 for part in parts]
    if 1 < len(parts) <= len(open_roles):
        kinds = [_kind(part, any(has_texts)) for part in parts]
        kinds = ["source" if texts else kind for kind, texts in zip(kinds, has_texts, strict=True)]
        order = _order(kinds, open_roles)
        if "source" in order:
            sources = parts[order.index("source")].values()
            has_raters = "rater" in kinds
            if compares_sources:
                is_clear = has_raters or (_is_grid(parts) and any(map(is_person, sources)))
            else:
                has_raters = has_raters or "rater" in roles
                is_clear = has_raters and _is_grid(parts) and any(map(is_model, sources))
            if is_clear or any(has_texts):
                return _named(order, parts)
        are_short = all(len(end) < 2 or end.isdigit() for end in parts[-1].values())
        are_dimensions = "rater" in roles and "source" not in kinds
        if _is_grid(parts) and len(parts[0]) == len(whole) and not (are_short or are_dimensions):
            raise _two_names(table, whole, kinds, open_roles, compares_sources)

    if (
        "source" in open_roles
        and len(whole) > 1
        and _are_sources(table, whole, wording, roles, compares_sources)
    ):
        return _named(["source"], [whole])
    return {"dimension" if "rater" in roles else "rater": whole}


def _order(kinds: Sequence[str | None], open_roles: Sequence[str]) -> list[str]:
    """Each part's role: by its kind, or else the first that is left. Empty if they clash."""
    rest = iter(role for role in open_roles if role not in kinds)
    order = [kind or next(rest, "") for kind in kinds]
    return order if len(set(order) & set(open_roles)) == len(order) else []


def _is_grid(parts: Sequence[Part]) -> bool:
    """Whether most combinations of the names have a column."""
    combinations = prod(len(set(map(fold, part.values()))) for part in parts)
    return 3 * len(parts[0]) > 2 * combinations


def _are_sources(
    table: Table,
    whole: Part,
    wording: Sequence[int],
    roles: Collection[str],
    compares_sources: bool,
) -> bool:
    """With no column of raters, `human` and `gpt` are two raters unless sources are needed."""
    names = set(map(without_filler, whole.values()))
    texts = texts_of(table, wording, names)
    known = [name for name in names if name in texts or is_source(name)]
    if "rater" in roles:
        return bool(known)
    return len(known if compares_sources else texts) == len(names)


def _parts(whole: Part) -> list[Part]:
    """The first names, the second and any third. A column that sums up the others has none."""
    cuts = split_headings(list(whole.values()))
    if any(is_person(title) and len(words_in(title)) == 1 for title in whole.values()):
        return [whole]  # beside `human`, `gpt_short` and `gpt_long` are one name each
    pairs = {
        at: cuts[title]
        for at, title in whole.items()
        if title in cuts and not any(is_summary(n) or fold(n) in _NOT_A_RATER for n in cuts[title])
    }
    halves = [{at: pair[side] for at, pair in pairs.items()} for side in (0, 1)]
    if any(len(set(map(fold, half.values()))) < 2 for half in halves):
        return [whole]
    parts = []
    for half in halves:
        inner = split_headings(list(dict.fromkeys(half.values())))
        if set(inner) == set(half.values()) and is_crossed(list(inner.values())):
            parts += [{at: inner[name][side] for at, name in half.items()} for side in (0, 1)]
        else:
            parts.append(half)
    return parts


def _kind(part: Part, knows_sources: bool) -> str | None:
    """Where columns of text show the sources, other names of models are the judges'."""
    names = set(part.values())
    if 2 * sum(map(is_numbered_rater, names)) > len(names):
        return "rater"
    if any(map(is_source, names)):
        return "rater" if knows_sources else "source"
    return "dimension" if any(_QUALITY.search(fold(name)) for name in names) else None


def _named(order: Sequence[str], parts: Sequence[Part]) -> Names:
    names = {}
    for role, part in zip(order, parts, strict=True):
        spell = first_spelling(fold)
        if role == "source":
            part = _without_common_words({at: without_filler(n) for at, n in part.items()})
        names[role] = {at: spell(name) for at, name in part.items()}
    return names


def _without_common_words(part: Part) -> Part:
    """`Human` and `GPT` for `Empathy Human` and `Empathy GPT`."""
    words = {at: re.findall(r"[^\s_:()]+", name) for at, name in part.items()}
    common = set.intersection(*map(set, words.values()))
    rest = {at: " ".join(w for w in found if w not in common) for at, found in words.items()}
    return rest if common and all(rest.values()) and any(map(is_source, rest.values())) else part


def texts_of(table: Table, wording: Sequence[int], sources: Collection[str]) -> dict[str, int]:
    """For each source that has just one, the column of text that is named after it."""
    words = {at: set(words_in(table.header[at])) for at in wording}
    found = {}
    for source in sorted(sources):
        wanted = set(words_in(source))
        named = [at for at in wording if words[at] - _TEXT_WORDS == wanted - _TEXT_WORDS]
        named = named or [at for at in wording if wanted < words[at] and words[at] & _TEXT_WORDS]
        if len(named) == 1:
            found[source] = named[0]
    return found


def _two_names(
    table: Table,
    whole: Part,
    kinds: Sequence[str | None],
    open_roles: Sequence[str],
    compares_sources: bool,
) -> Unclear:
    needed = "source" if compares_sources and "source" in open_roles else "rater"
    orders = [*permutations(open_roles, len(kinds)), *([role] for role in open_roles[:2])]
    choices = {
        f"each names a {', then a '.join(order)}": ["--headings", ",".join(order)]
        for order in orders
        if needed in order or needed not in open_roles
        if len(order) == 1 or kinds.count("rater") != 1 or order[kinds.index("rater")] == "rater"
    }
    return Unclear(
        f"{table.name}: the columns {listing(whole.values(), 4)} each seem to name several things, "
        "such as a rater and a dimension.",
        choices,
    )


def no_source(
    table: Table, columns: Sequence[int], wording: Sequence[int], roles: Mapping[str, int]
) -> Unclear:
    choices = {
        f"'{table.header[at]}' does": ["--column", f"source={table.header[at]}"]
        for at in wording
        if "item" in roles and 1 < distinct(table, at) <= min(MOST_SOURCES, len(table.rows) // 2)
    }
    whole = {at: table.header[at] for at in columns}
    keys = [roles[role] for role in ("rater", "item", "dimension") if role in roles]
    if len(columns) > 1 and "item" in roles and distinct(table, *keys) == len(table.rows):
        choices[f"the headings {listing(whole.values(), 4)} do"] = ["--headings", "source"]
    if len(_parts(whole)) == 2 and "rater" not in roles:
        for order in permutations(ROLES[:2]):
            choices[f"each names a {', then a '.join(order)}"] = ["--headings", ",".join(order)]
    return Unclear(
        f"{table.name} has no 'source' column, and nothing else clearly says whose response was "
        f"rated; its columns are {listing(table.header, 30)}. --column ROLE=NAME names a column "
        "of raters, items, sources or ratings.",
        choices,
    )
