"""The report on agreement, where the raters chose between two replies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.panel import CROWD, EXPERTS, JUDGES
from empathykit.analysis.choices.agreement import ChoiceAgreement, Flips, agreement_of, flips_of
from empathykit.analysis.choices.losses import losses_in_agreement
from empathykit.analysis.choices.reading import choices_in
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.missing.losses import Losses
from empathykit.analysis.ratings import Reading
from empathykit.analysis.ratings.kinds import chosen
from empathykit.errors import EmpathyKitError
from empathykit.io.results import OPTIONAL, plain
from empathykit.io.tables import Table, frame_text
from empathykit.render import folder
from empathykit.render.document import Block, Heading, Points, Text
from empathykit.report import missing, provenance
from empathykit.report.choices import agreement, position
from empathykit.report.first_screen.cautions import not_real
from empathykit.study.records import PLAIN


@dataclass(frozen=True)
class OnDimension:
    agreement: list[ChoiceAgreement]
    flips: list[Flips]
    missing: Losses | None = field(metadata=OPTIONAL)


@dataclass(frozen=True)
class Results:
    title: str
    simulated: bool
    members: dict[str, list[str]]  # the raters, by group
    notes: list[str]
    dimensions: dict[str, OnDimension]
    summary: list[str]
    provenance: provenance.Provenance


def read(table: Table, experts: Sequence[str], reading: Reading) -> list[Choices]:
    """An expert is named by their id or their group."""
    parts = choices_in(table, reading)
    frame = pd.concat([part.counted for part in parts])
    people = (
        frame.loc[frame["rater_kind"] == "human", ["rater", "group"]]
        .astype(object)
        .fillna("")
        .to_numpy()
    )
    named = chosen(experts, {rater: [rater, group] for rater, group in people}, "--experts")
    return [with_experts(part, named) for part in parts]


def with_experts(choices: Choices, experts: Collection[str]) -> Choices:
    if not experts:
        return choices
    groups = choices.frame["rater"].isin(experts).map({True: EXPERTS, False: CROWD})
    return replace(choices, frame=choices.frame.assign(group=groups))


def tables(parts: Sequence[Choices], epsilon: float | None) -> dict[str, pd.DataFrame]:
    found = plain(_measured(parts, epsilon))
    return {
        table: pd.DataFrame(
            [{"dimension": name} | row for name in found for row in found[name][table]]
        )
        for table in ("agreement", "flips")
    }


def _measured(parts: Sequence[Choices], epsilon: float | None) -> dict[str, OnDimension]:
    if epsilon is not None:
        raise EmpathyKitError("epsilon is for ratings, and these are choices. Leave it out.")
    found = {}
    for part in parts:
        rows, flips = agreement_of(part.counted), list(flips_of(part.counted))
        found[part.dimension or PLAIN] = OnDimension(rows, flips, losses_in_agreement(part, rows))
    if not any(each.agreement or each.flips for each in found.values()):
        raise EmpathyKitError(agreement.NO_OVERLAP)
    return found


def write(place: Path, title: str, parts: Sequence[Choices], epsilon: float | None) -> Path:
    found, simulated = _measured(parts, epsilon), parts[0].simulated
    losses = {name: each.missing for name, each in found.items()}
    summary = list(filter(None, [missing.on_dimensions(losses)]))
    sections: list[Block] = []
    for at, (name, each) in enumerate(found.items(), 1):
        lead, suffix = (f"{name}: ", f"-{at}") if len(found) > 1 else ("", "")
        said = [*agreement.sentences(each.agreement, simulated), *position.on_flips(each.flips)]
        summary += [lead + sentence for sentence in said]
        sections += [
            Heading(f"{lead}Agreement", f"agreement{suffix}"),
            *agreement.blocks(each.agreement, simulated, suffix),
            *position.flips(each.flips, suffix),
        ]
    frame = pd.concat([part.counted for part in parts])
    groups = frame["group"].where(frame["group"] == EXPERTS, CROWD)
    raters = frame["rater"].groupby(groups.where(frame["rater_kind"] == "human", JUDGES).to_numpy())
    members = {str(group): sorted(set(names)) for group, names in raters}
    notes, origin = parts[0].notes, provenance.of_ratings(frame)
    blocks = [
        *not_real(simulated, False, "choice"),
        Points(summary),
        *(Text(note, "aside") for note in notes),
        *sections,
        *missing.section(losses),
    ]
    results = Results(title, simulated, members, notes, found, summary, origin)
    table = frame_text(pd.concat([part.table() for part in parts]))
    return folder.write(place, results, blocks, {"comparisons.csv": table})
