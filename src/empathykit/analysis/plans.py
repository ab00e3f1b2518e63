"""Checks a plan's names against a study's sources and judges."""

from collections.abc import Mapping, Sequence

from empathykit.analysis.ratings import Ratings
from empathykit.study.settings import require_name
from empathykit.study.settings.plan import Plan


def plan_for_table(plan: Plan, parts: Sequence[Ratings], place: object) -> Plan:
    """As `resolved`. Unless the plan names one, the baseline is the first human source."""
    sources = list(dict.fromkeys(source for part in parts for source in part.sources))
    if "baseline" not in plan.model_fields_set:
        frames = [part.frame for part in parts]
        humans = {
            s for frame in frames for s in frame.loc[frame["source_kind"] == "human", "source"]
        }
        plan = plan.model_copy(update={"baseline": min(sources, key=lambda s: s not in humans)})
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
    return plan.model_copy(
        update={
            "baseline": of_sources([plan.baseline])[0],
            "contrasts": plan.contrasts and list(map(of_sources, plan.contrasts)),
            "own_models": own_models,
            "families": families,
        }
    )
