"""Whether the study followed its preregistered plan."""

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Points, Table, Text
from empathykit.render.words import counted


def summary(results: Findings) -> list[str]:
    if not (found := results.get("preregistration")):
        return []
    if found["problem"]:
        return ["Whether the preregistered plan was followed is unknown: its record is unreadable."]
    plan = found["versions"][found["version"] - 1]
    text = f"The plan that was frozen on {plan['created'][:10]} was followed."
    if changes := found["changes"]:
        text = (
            f"The study departs from the plan that was frozen on {plan['created'][:10]}, in "
            f"{counted(len(changes), 'way')}."
        )
    if people := plan["ratings"]["people"]:
        text += f" It was frozen after people had given {counted(people, 'rating')}."
    return [text]


def section(results: Findings) -> Blocks:
    if not (found := results.get("preregistration")):
        return
    yield Heading("Preregistration", "preregistration")
    yield Text(summary(results)[0])
    if found["problem"]:
        yield Text(found["problem"], "warning")
        return
    if changes := found["changes"]:
        shown = [
            Column("What", lambda row: f"{row['part'].capitalize()}: {row['name']}", True),
            Column("Planned", lambda row: _shown(row["planned"]), True),
            Column("Actual", lambda row: _shown(row["actual"]), True),
            *([columns.text("Reason")] if any(row["reason"] for row in changes) else []),
        ]
        records = [r | {key: _shown(r[key]) for key in ("planned", "actual")} for r in changes]
        yield Table("plan-changes", "Each departure from the plan.", shown, changes, records)
    yield Points([_version(at, own) for at, own in enumerate(found["versions"], 1)])
    yield Text(
        f"The study is compared with version {found['version']}. The dates are those of the "
        "researcher's computer; a registry's copy with the same checksum would confirm them.",
        "small",
    )


def _version(number: int, version: Findings) -> str:
    ratings, when = version["ratings"], version["created"][:16].replace("T", " at ")
    return (
        f"Version {number} was frozen on {when} UTC, after {counted(ratings['people'], 'rating')} "
        f"by people and {ratings['judges']:,} by judges, with the checksum {version['sha256']}."
        + (f" The reason given: {version['reason']}" if version["reason"] else "")
    )


def _shown(value: object) -> str:
    if isinstance(value, list):
        parts = (f"({_shown(v)})" if isinstance(v, list) else _shown(v) for v in value)
        return ", ".join(parts) or "none"
    if value is None:
        return "not set"
    return str(value).lower() if isinstance(value, bool) else str(value)
