"""What a report on choices is made from, read from a study or from a bare table."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from empathykit.analysis.choices.reading import beyond_choices, choices_in, plan_for_choices
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.flaws import flaws
from empathykit.analysis.missing.in_study import asked_responses, failed_ratings
from empathykit.analysis.plans import read_plan
from empathykit.analysis.ratings import Reading
from empathykit.analysis.ratings.notes import Limit
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table
from empathykit.report import provenance
from empathykit.report.inputs import flow_in, plan_in, texts_in
from empathykit.study.settings import Settings
from empathykit.study.settings.plan import Plan
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import FlowStep, participant_flow
from empathykit.study.views.tables import comparisons_table


@dataclass(frozen=True)
class ChoiceInputs:
    title: str
    parts: list[Choices]  # of each dimension
    plan: Plan  # resolved against them
    flow: list[FlowStep]
    study: provenance.StudyDetails | None = None


def of_study(settings: Settings, contents: Contents) -> ChoiceInputs:
    choices = choices_of(settings, contents)
    plan = plan_in(settings, contents, choices.judges)
    if beyond := beyond_choices(plan):
        choices.notes.append(Limit(f"{beyond} So that part of the plan was not carried out."))
    flow = participant_flow(People(settings, contents))
    study = provenance.of_study(settings, contents, choices.simulated)
    return ChoiceInputs(settings.design.title, [choices], plan, flow, study)


def choices_of(settings: Settings, contents: Contents) -> Choices:
    frame = comparisons_table(settings, contents, with_excluded=True)
    if frame["excluded"].all():
        raise EmpathyKitError(
            "The study has no choices yet that count. Run `empathykit judge`, `empathykit serve` "
            "or `empathykit import FILE` first; `empathykit status` shows what else is missing."
        )
    if failed := [
        (r.rater, "llm", r.item, *r.sources, r.failure) for r in failed_ratings(contents)
    ]:
        columns = ["rater", "rater_kind", "item", "first", "second", "reason"]
        lost = pd.DataFrame(failed, columns=columns).drop_duplicates(columns[:-1])
        known = frame[["item", "emotion", "valence"]].drop_duplicates("item")
        frame = pd.concat([frame, lost.merge(known, "left")], ignore_index=True)
    responses = contents.responses.values()
    return Choices(
        frame,
        contents.sources,
        frozenset(response.source for response in responses if response.source_kind == "human"),
        provenance.notes(contents),
        texts=texts_in(contents),
        prompts={name: item.utterance for name, item in contents.items.items()},
        flaws=flaws(responses),
        responses=asked_responses(contents),
    )


def of_table(table: Table, plan_file: Path | None, reading: Reading) -> ChoiceInputs:
    plan, parts = read_plan(plan_file), choices_in(table, reading)
    title = "Choices" if table.is_frame else f"Choices in {Path(table.name).name}"
    flow = flow_in(pd.concat([part.every_row.dropna(subset="choice") for part in parts]))
    return ChoiceInputs(title, parts, plan_for_choices(plan, parts, plan_file), flow)
