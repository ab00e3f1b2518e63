"""Whether the study followed its preregistered plan."""

from collections.abc import Iterator
from dataclasses import replace

from empathykit.planning.preregistration.versions import Adherence, Change, Frozen
from empathykit.render.columns import text
from empathykit.render.document import Blocks, Column, Heading, Points, Table, Text
from empathykit.render.words import counted
from empathykit.report.results import Finding, Supplement


def supplement(found: Adherence, noun: str) -> Supplement:
    blocks = list(_section(found, noun))
    finding = Finding(_summary(found, noun), "detail" if found.followed else "caution")
    return Supplement(
        "preregistration", found, [finding], blocks, "study", list(_methods(found, noun))
    )


def _methods(found: Adherence, noun: str) -> Iterator[str]:
    if found.version is None:
        return
    plan = found.versions[found.version - 1]
    people, judges = plan.ratings["people"], plan.ratings["judges"]
    when = f"before any {noun}"
    if people or judges:
        when = f"after {counted(people, noun)} by people and {judges:,} by LLM judges"
    outcome = "followed it"
    if found.changes:
        outcome = f"departed from it in {counted(len(found.changes), 'way')}"
    yield f"We froze the study's plan on {plan.created[:10]}, {when}, and {outcome}."


def _summary(found: Adherence, noun: str) -> str:
    if found.version is None:
        return "Whether the preregistered plan was followed is unknown: its record is unreadable."
    plan = found.versions[found.version - 1]
    summary = f"The plan that was frozen on {plan.created[:10]} was followed."
    if found.changes:
        summary = (
            f"The study departs from the plan that was frozen on {plan.created[:10]}, in "
            f"{counted(len(found.changes), 'way')}."
        )
    if people := plan.ratings["people"]:
        summary += f" It was frozen after people had given {counted(people, noun)}."
    return summary


def _section(found: Adherence, noun: str) -> Blocks:
    yield Heading("Preregistration", "preregistration")
    yield Text(_summary(found, noun))
    if found.problem:
        yield Text(found.problem, "warning")
        return
    if changes := found.changes:
        shown: list[Column[Change]] = [
            Column("What", lambda row: f"{row.part.capitalize()}: {row.name}", True),
            Column("Planned", lambda row: _shown(row.planned), True),
            Column("Actual", lambda row: _shown(row.actual), True),
        ]
        if any(row.reason for row in changes):
            shown.append(text("Reason", lambda row: row.reason))
        records = [replace(r, planned=_shown(r.planned), actual=_shown(r.actual)) for r in changes]
        yield Table("plan-changes", "Each departure from the plan.", shown, changes, records)
    yield Points([_version(at, version, noun) for at, version in enumerate(found.versions, 1)])
    yield Text(
        f"The study is compared with version {found.version}. The dates are those of the "
        "researcher's computer; a registry's copy with the same checksum would confirm them.",
        "small",
    )


def _version(number: int, version: Frozen, noun: str) -> str:
    ratings, when = version.ratings, version.created[:16].replace("T", " at ")
    return (
        f"Version {number} was frozen on {when} UTC, after {counted(ratings['people'], noun)} "
        f"by people and {ratings['judges']:,} by judges, with the checksum {version.sha256}."
        + (f" The reason given: {version.reason}" if version.reason else "")
    )


def _shown(value: object) -> str:
    if isinstance(value, list):
        parts = (f"({_shown(v)})" if isinstance(v, list) else _shown(v) for v in value)
        return ", ".join(parts) or "none"
    if value is None:
        return "not set"
    return str(value).lower() if isinstance(value, bool) else str(value)
