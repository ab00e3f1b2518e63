"""What the headings of a wide table name: raters, sources, dimensions, or several of those."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import permutations

from empathykit.analysis.ratings.named import distinct
from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.strays import is_summary
from empathykit.analysis.ratings.table import MOST_SOURCES
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.columns import first_spelling
from empathykit.io.tables.headings import (
    is_crossed,
    is_numbered_rater,
    is_source,
    split_headings,
    without_filler,
    words_in,
)
from empathykit.study.settings import require_name

Part = dict[int, str]  # column -> one of the names in its heading
Names = dict[str, Part]  # by role

ROLES = ("source", "rater", "dimension")
_QUALITY = re.compile(
    r"empath|quality|helpful|warmth|accura|clarity|compassion|safety|relevan|fluen|overall|^q\d+$"
)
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
    kinds = [_kind(part, texts) for part, texts in zip(parts, has_texts, strict=True)]
    if len(parts) > 1 and len(parts) <= len(open_roles):
        is_sure = any(has_texts) or "rater" in kinds or compares_sources or "rater" in roles
        if any(has_texts):  # then another part that names models names the judges
            kinds = [
                None if kind == "source" and not texts else kind
                for kind, texts in zip(kinds, has_texts, strict=True)
            ]
        is_grid = is_crossed(list(zip(parts[0].values(), parts[-1].values(), strict=True)))
        is_whole = len(parts[0]) == len(whole)
        if "source" in open_roles and "source" in kinds and is_sure:
            rest = iter(role for role in open_roles if role not in kinds)
            order = [kind or next(rest, "") for kind in kinds]
            is_plain = len(set(order)) == len(order) and set(order) <= set(open_roles)
            if is_plain and (is_grid or compares_sources or any(has_texts)):
                return _named(order, parts)
        are_short = all(len(end) < 2 or end.isdigit() for end in parts[-1].values())
        if is_grid and is_whole and not are_short and not _are_dimensions(kinds, roles):
            raise _two_names(table, whole, kinds, open_roles, compares_sources)

    if "source" in open_roles and ("rater" in roles or compares_sources):
        texts = texts_of(table, wording, set(map(without_filler, whole.values())))
        sources = [is_source(title) or without_filler(title) in texts for title in whole.values()]
        if len(sources) > 1 and (any(sources) if "rater" in roles else all(sources)):
            return _named(["source"], [whole])
    return {"dimension" if "rater" in roles else "rater": whole}


def _are_dimensions(kinds: Sequence[str | None], roles: Collection[str]) -> bool:
    """Beside a column of raters, headings such as `warmth_self` can only be dimensions."""
    return "rater" in roles and "source" not in kinds


def _parts(whole: Part) -> list[Part]:
    """The first names, the second and any third. A column that sums up the others has none."""
    cuts = split_headings(list(whole.values()))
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


def _kind(part: Part, has_texts: bool) -> str | None:
    names = set(part.values())
    if has_texts:
        return "source"
    if 2 * sum(map(is_numbered_rater, names)) > len(names):
        return "rater"
    if any(map(is_source, names)):
        return "source"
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
    found = {}
    for source in sorted(sources):
        wanted = words_in(source)
        named = [
            at
            for at in wording
            if [w for w in words_in(without_filler(table.header[at])) if w != "text"] == wanted
        ]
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
        if 1 < distinct(table, at) <= min(MOST_SOURCES, len(table.rows) // 2)
    }
    whole = {at: table.header[at] for at in columns}
    if len(columns) > 1:
        choices[f"the headings {listing(whole.values(), 4)} do"] = ["--headings", "source"]
    if len(_parts(whole)) == 2 and "rater" not in roles:
        for order in permutations(ROLES[:2]):
            choices[f"each names a {', then a '.join(order)}"] = ["--headings", ",".join(order)]
    return Unclear(
        f"{table.name} has no 'source' column, and nothing else clearly says whose response was "
        f"rated; its columns are {listing(table.header, 30)}.",
        choices,
    )
