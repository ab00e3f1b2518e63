"""The design that a table of comparisons shows, its model, and what it cannot support."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from empathykit.analysis.design import Terms, Unsupported
from empathykit.errors import listing
from empathykit.stats.arrays import Ints
from empathykit.stats.codes import Codes

SIDES = "versus(first, second)"
SCALE = ("second", "tie", "first")
ONE_ORDER = (
    "The order hardly ever varies, so a liking for the first place cannot be told from a liking "
    "for the source that is listed there. Show each pair of sources in both orders."
)
MOST_TIED = 1500  # random effects in one dense matrix, whose time grows with their cube
_MOST_WORK = 1e6  # pairs of choices that share a group: about a second for each evaluation
_SOME = 0.05  # of the rows: with fewer in the other order, or repeated, that is an accident
_PLENTY = 100  # rows in the other order, whatever their share


def with_columns(frame: pd.DataFrame, humans: Collection[str]) -> pd.DataFrame:
    """With the columns that the model's terms need, beside the length.

    `llm` is 1 for an LLM's reply before a person's, -1 for the reverse, and else 0. `pair` names
    the two sources in sorted order, and `order` is 1 if they were shown in that order, or else -1.
    """
    (first, second), names = _sides(frame)
    is_human = np.array([name in humans for name in names], float)
    return frame.assign(
        llm=is_human[second] - is_human[first],
        pair=np.minimum(first, second) * len(names) + np.maximum(first, second),
        order=np.sign(second - first),
    )


def choice_terms(frame: pd.DataFrame, by: str | None = None) -> Terms:
    """The model of one evaluator's choices, less any random effect that they cannot show.

    Every analysis of choices, and `power`, gets its terms here. `frame` is `with_columns`, and
    may have a `length`. The sources' strengths may depend on the column `by`.
    """
    codes, has_position = Codes(frame), order_varies(frame)
    sides = Codes(pd.DataFrame({"source": _sides(frame)[0].ravel()}))
    for column in "item", "rater", *([by] if by else []):
        sides.frame[column] = np.tile(codes.of(column), 2)

    def repeats(groups: Codes, *columns: str) -> bool:
        most = (1 - _SOME) * len(groups.frame)
        return groups.count(columns[0]) > 1 and groups.count(*columns) <= most

    def has_kinds(unit: str) -> bool:
        """Whether a liking for all LLMs can be told from a liking for each of them."""
        across = Codes(frame.loc[frame["llm"] != 0, [unit, "pair"]])
        return across.count(unit) < (1 - _SOME) * across.count(unit, "pair")

    random = []
    if repeats(sides, "item", "source"):
        links = sides.count("item", "source") - codes.count("item")
        # If each LLM meets the human reply once, `llm` is that reply's effect. The rest is noise.
        if not (frame["llm"].all() and links > (1 - _SOME) * len(frame) and has_kinds("item")):
            random.append(f"(1|item:{SIDES})")
        if has_kinds("item"):
            random.append("(0 + llm|item)")
        # More pairs than it takes to link a prompt's responses, and each of them seen again.
        if links < codes.count("item", "pair") <= len(frame) / 1.5:
            random.append("(0 + order|item:pair)")
    has_raters = not is_entangled(frame)
    if has_raters and repeats(sides, "rater", "source"):
        random.append(f"(1|rater:{SIDES})")
        if has_kinds("rater"):
            random.append("(0 + llm|rater)")
        if by and sides.count("rater", "source") < sides.count("rater", by, "source") <= len(frame):
            random.append(f"(1|rater:{by}:{SIDES})")
    if has_raters and has_position and repeats(codes, "rater"):
        random.append("(1|rater)")
    elif has_position and codes.count("rater") == 1 and 3 * codes.count("item") <= len(frame):
        random.append("(1|item)")  # a judge's lean to one place may depend on the prompt
    fixed = [*([] if has_position else ["0"]), f"{SIDES}:{by}" if by else SIDES]
    return Terms((*fixed, *(["length"] if "length" in frame else [])), tuple(random), "choice")


def is_entangled(frame: pd.DataFrame) -> bool:
    """Whether shared prompts tie too many of the raters' effects together to fit them quickly."""
    codes, sources = Codes(frame), len(_sides(frame)[1])
    raters, size = codes.count("rater"), codes.count("rater") + codes.count("item")
    links = np.ones(len(frame)), (codes.of("rater"), raters + codes.of("item"))
    parts = connected_components(csr_array(links, shape=(size, size)), directed=False)[1]
    of_raters, of_items = (np.bincount(side, minlength=size) for side in np.split(parts, [raters]))
    pairs = codes.count("item", "pair") / codes.count("item")
    per_item = sources + 1 + (pairs if pairs >= sources else 0)
    tied = np.minimum(of_raters * (sources + 2), of_items * per_item).max()
    # The other side's effects are eliminated one by one, at a cost for each two of their choices.
    work = min(np.sum(np.bincount(codes.of(unit)) ** 2) for unit in ("rater", "item"))
    return bool(tied > (MOST_TIED if work < _MOST_WORK else MOST_TIED / 3))


def order_varies(frame: pd.DataFrame) -> bool:
    """Whether pairs of sources come in both orders, as it takes to measure a position effect."""
    counts = _table(frame, frame["choice"].notna())[0]
    reversed_rows = np.minimum(counts, counts.T).sum() / 2
    return bool(reversed_rows >= min(_SOME * len(frame), _PLENTY))


def repeats_itself(frame: pd.DataFrame) -> bool:
    """Whether each pair is seen again, and all but always gets the same verdict."""
    codes = Codes(frame.assign(verdict=verdicts(frame)))
    pairs = codes.count("item", "pair")
    return pairs <= len(frame) / 1.5 and codes.count("item", "pair", "verdict") <= 1.01 * pairs


def verdicts(frame: pd.DataFrame) -> Ints:
    """1 where the source that sorts first won, -1 where it lost, and 0 for a tie."""
    won, lost = ((frame["choice"] == side).to_numpy(int) for side in ("first", "second"))
    return np.asarray((won - lost) * frame["order"].to_numpy(), dtype=np.intp)


def require_choices(frame: pd.DataFrame) -> None:
    """Refuse choices that could show no preference at all."""
    if frame["item"].nunique() < 2:
        raise Unsupported("Only one prompt was used. A comparison needs choices on several.")
    picked = set(frame["choice"].unique()) - {"tie"}
    if not picked:
        raise Unsupported("Every choice is a tie, so there is no preference to estimate.")
    if len(picked) == 1 and order_varies(frame):
        raise Unsupported(
            f"Whenever a reply was picked, it was the {picked.pop()} one, whatever its source. So "
            "the liking for that place is total, and the choices say nothing of the replies."
        )
    if len(picked) == 1:
        raise Unsupported(
            f"Whenever a reply was picked, it was the {picked.pop()} one, and the order hardly "
            "ever varies. Either those sources never lose or the place decides, and neither has a "
            "finite estimate. Show each pair in both orders."
        )


def require_odds(frame: pd.DataFrame, baseline: str) -> None:
    """Refuse choices in which no two sources have finite odds."""
    wins, names = _wins(frame)
    if connected_components(csr_array(wins), connection="strong")[0] == len(names):
        other = next(name for name in names if name != baseline)
        raise Unsupported(why_incomparable(frame, other, baseline))


def why_incomparable(frame: pd.DataFrame, source: str, versus: str) -> str:
    """Why these choices gave no odds for one source against another, if the counts show why.

    Finite odds need wins and ties that lead from each of the two to the other (Ford, 1957). Ties
    do only if other sources' meetings show how close two replies must be for a tie.
    """
    wins, names = _wins(frame)
    if absent := [name for name in (source, versus) if name not in names]:
        return f"{listing(absent)} is in none of these comparisons."
    both = [names.index(source), names.index(versus)]
    linked, tiers = (
        connected_components(csr_array(wins), connection=kind)[1] for kind in ("weak", "strong")
    )
    if linked[both[0]] != linked[both[1]]:
        return (
            f"{source} and {versus} are never compared, directly or through other sources. Add "
            "comparisons that link them."
        )
    advice = "The odds are infinite, so only the counts can be given. More choices may give odds."
    wins = _wins(frame, ties=False)[0]
    for counts, outcome in (wins.sum(axis=0), "loses"), (wins.sum(axis=1), "wins"):
        if extreme := [names[side] for side in both if not counts[side]]:
            return f"{extreme[0]} never {outcome}. {advice}"
    if tiers[both[0]] == tiers[both[1]]:
        return ""
    return f"Between {source} and {versus}, one side won every comparison that links them. {advice}"


def _wins(frame: pd.DataFrame, ties: bool = True) -> tuple[Ints, list[str]]:
    """How often each source beat, or tied with, each other one, and the sources' names."""
    tied = frame["choice"].eq("tie") & ties
    as_first, names = _table(frame, frame["choice"].eq("first") | tied)
    return as_first + _table(frame, frame["choice"].eq("second") | tied)[0].T, names


def _sides(frame: pd.DataFrame) -> tuple[Ints, list[str]]:
    """The codes of the first sources and of the second, and the sorted names."""
    codes, names = pd.factorize(pd.concat([frame["first"], frame["second"]]), sort=True)
    return codes.reshape(2, -1), names.tolist()


def _table(frame: pd.DataFrame, counted: pd.Series) -> tuple[Ints, list[str]]:
    """How many rows are counted for each first and second source, and the sources' names."""
    (first, second), names = _sides(frame)
    size = len(names)
    cells = (first * size + second)[counted.to_numpy()]
    return np.bincount(cells, minlength=size**2).reshape(size, size), names
