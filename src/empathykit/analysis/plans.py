"""Checks a plan's names against a study's sources, judges and dimensions, and puts it in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from empathykit.analysis.ratings import Ratings, Reading, dimensions_in
from empathykit.analysis.ratings.long import Given, table_of
from empathykit.analysis.ratings.scales import Scales
from empathykit.analysis.scales.totals import Score, as_planned, with_totals
from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.io.tables import fold
from empathykit.study.records import PLAIN
from empathykit.study.settings import match_name, require_name
from empathykit.study.settings.plan import Plan
from empathykit.study.settings.toml import read_settings


@dataclass(frozen=True)
class PlannedTable:
    dimensions: list[Ratings]  # all that the table has
    parts: list[Ratings]  # the totals and dimensions on which some rating counts
    totals: list[Score]
    plan: Plan  # resolved against them


def read_plan(path: Path | None) -> Plan:
    """That for a bare table, which needs none."""
    if path is None:
        return Plan()
    if not path.is_file():
        raise EmpathyKitError(f"{path} is not a file. Check the path.")
    return read_settings(path, Plan)


def under_plan(given: Given, reading: Reading, plan: Plan, place: object) -> PlannedTable:
    """A bare table with the plan's columns and totals, and those of a rubric given as its scale."""
    table = table_of(given, reading)
    dimensions = dimensions_in(table, replace(reading, kept=plan.columns))
    parts = [part for part in dimensions if not part.in_order().empty]
    if not parts:
        raise EmpathyKitError(f"{table.name} marks every rating as excluded. Correct that column.")
    rated = {fold(part.dimension or PLAIN) for part in parts}
    of_rubric = [
        total
        for total in Scales(reading).totals
        if rated.issuperset(map(fold, total.of)) and fold(total.name) not in rated
    ]
    parts, totals = with_totals(parts, [*as_planned(of_rubric), *plan.totals], place)
    return PlannedTable(dimensions, parts, totals, plan_for_table(plan, parts, place))


def plan_for_table(plan: Plan, parts: Sequence[Ratings], place: object) -> Plan:
    """As `resolved`. Unless the plan names one, the baseline is the first human source."""
    sources = list(dict.fromkeys(source for part in parts for source in part.sources))
    if "baseline" not in plan.model_fields_set:
        frames = [part.frame for part in parts]
        humans = {
            s for frame in frames for s in frame.loc[frame["source_kind"] == "human", "source"]
        }
        plan = plan.model_copy(update={"baseline": min(sources, key=lambda s: s not in humans)})
    check_margin(plan, {part.dimension or PLAIN: part.bounds for part in parts}, place)
    return resolved(plan, sources, sorted({j for part in parts for j in part.judges}), place)


def resolved(
    plan: Plan,
    sources: Sequence[str],
    judges: Sequence[str],
    place: object,
    same_model: Mapping[str, list[str]] | None = None,
) -> Plan:
    """The plan with each name as the study spells it, and with every judge's own models.

    Unless the plan says otherwise, those are the sources of the judge's name or in `same_model`.
    If any contrast has groups or weights, all become `weights` of sources, and so one family.
    """

    def named(name: str, names: Sequence[str], kind: str) -> str:
        return require_name(name, names, f"{place}: '{name}' is not {kind} of this study.")

    def of_sources(names: list[str]) -> list[str]:
        return [named(name, sources, "a source") for name in names]

    own_models = {
        judge: [
            source
            for source in sources
            if source.casefold() == judge.casefold() or source in (same_model or {}).get(judge, ())
        ]
        for judge in judges
    }
    own_models |= {named(j, judges, "a judge"): of_sources(s) for j, s in plan.own_models.items()}
    families = {
        family: [named(name, [*sources, *judges], "a source or judge") for name in members]
        for family, members in plan.families.items()
    }
    if taken := [name for name in plan.groups if match_name(name, sources)]:
        raise EmpathyKitError(f"{place}: the group '{taken[0]}' has a source's name. Rename it.")
    groups = {group: of_sources(members) for group, members in plan.groups.items()}
    members = {source: [source] for source in sources} | groups
    kind = "a source or group" if groups else "a source"
    pairs = plan.contrasts and [[named(n, list(members), kind) for n in p] for p in plan.contrasts]
    weights = {
        title: {named(name, list(members), kind): weight for name, weight in given.items()}
        for title, given in plan.weights.items()
    }
    if weights or any(name in groups for pair in pairs or () for name in pair):
        pairs, weights = None, weights_of(pairs or []) | weights
    elif groups:
        raise EmpathyKitError(
            f"{place}: no contrast uses the group '{next(iter(groups))}'. Name it in one, as in "
            f'contrasts = [["{next(iter(groups))}", "{plan.baseline}"]], above the first [heading].'
        )
    return plan.model_copy(
        update={
            "baseline": of_sources([plan.baseline])[0],
            "contrasts": pairs,
            "own_models": own_models,
            "families": families,
            "groups": groups,
            "weights": {
                title: _of_sources(given, members, f"{place}: the contrast '{title}'")
                for title, given in weights.items()
            },
        }
    )


def weights_of(pairs: Sequence[Sequence[str]]) -> dict[str, dict[str, float]]:
    return {f"{first} against {second}": {first: 1.0, second: -1.0} for first, second in pairs}


def _of_sources(
    weights: Mapping[str, float], members: Mapping[str, list[str]], where: str
) -> dict[str, float]:
    """A group's weight is shared equally among its sources."""
    shares: dict[str, list[float]] = defaultdict(list)
    for name, weight in weights.items():
        for source in members[name] if weight else ():
            shares[source].append(weight / len(members[name]))
    if twice := [source for source, parts in shares.items() if min(parts) < 0 < max(parts)]:
        raise EmpathyKitError(
            f"{where} has {listing(twice)} on both sides. Compare groups that share no source."
        )
    return {source: sum(parts) for source, parts in shares.items()}


def check_margin(plan: Plan, bounds: Mapping[str, tuple[float, float]], place: object) -> None:
    """`bounds` has the ends of each dimension's scale."""
    if (margin := plan.equivalence) is None:
        return
    for name in margin.dimensions or ():
        if fold(name) not in map(fold, bounds):
            raise EmpathyKitError(
                f"{place}: [equivalence] names '{name}', which is no dimension. "
                f"{suggest(name, bounds)}"
            )
    spans = {name: high - low for name, (low, high) in bounds.items() if has_margin(plan, name)}
    shortest, longest = (pick(spans, key=spans.__getitem__) for pick in (min, max))
    if margin.unit == "points" and not margin.dimensions and spans[shortest] != spans[longest]:
        raise EmpathyKitError(
            f"{place}: a margin in points means more on the scale of '{shortest}' than on the "
            f"longer one of '{longest}'. Say under [equivalence] where it holds, as in "
            f'dimensions = ["{longest}"].'
        )
    if margin.unit == "points" and margin.margin >= spans[shortest]:
        raise EmpathyKitError(
            f"{place}: a margin of {margin.margin:g} points spans the whole scale of '{shortest}', "
            "so anything would count as equivalent. Choose a smaller one."
        )


def has_margin(plan: Plan, dimension: str) -> bool:
    if plan.equivalence is None:
        return False
    return fold(dimension) in map(fold, plan.equivalence.dimensions or [dimension])


def described(plan: Plan) -> Iterator[str]:
    """The plan's further analyses in sentences, for a preregistration and a report's methods."""
    for group, members in plan.groups.items():
        yield f"The group {group} is the mean of {listing(members, 100)}."
    for title, weights in plan.weights.items():
        terms = ", ".join(f"{name} {weight:+.3g}" for name, weight in weights.items())
        yield f"The planned contrast “{title}” has the weights {terms}."
    if margin := plan.equivalence:
        where = f" on {listing(margin.dimensions, 30)}" if margin.dimensions else ""
        yield (
            f"Equivalence{where} is tested by two one-sided tests at 5%, with a margin of "
            f"{margin.margin:g} {margin.unit} either way."
        )
    if plan.moderators:
        yield (
            f"Moderation by {listing(plan.moderators, 30)} is tested by the interaction with "
            "source, in a model for each."
        )
    if plan.covariates:
        yield (
            f"A further model, and the planned tests, adjust for {listing(plan.covariates, 30)}."
        )
    for total in plan.totals:
        turned = f", with {listing(total.reverse, 30)} reversed" if total.reverse else ""
        yield f"The score {total.name} is the {total.combine} of {listing(total.of, 30)}{turned}."
