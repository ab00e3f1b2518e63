"""A score made of several dimensions, as one more dimension with a continuous scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from empathykit.analysis.ratings import Ratings
from empathykit.analysis.ratings.notes import Limit
from empathykit.analysis.ratings.table import Absent, labels_of
from empathykit.analysis.ratings.trials import TRIAL
from empathykit.analysis.scales.reliability import Reliability, reliability
from empathykit.errors import EmpathyKitError, suggest
from empathykit.io.tables import fold
from empathykit.study.records import PLAIN
from empathykit.study.settings import Settings
from empathykit.study.settings.plan import PlannedTotal
from empathykit.study.settings.rubric import Dimension, Total
from empathykit.study.settings.slider import Slider


@dataclass(frozen=True)
class Score:
    """How a total was made. `reliability` has the people first, and then each judge."""

    name: str
    of: list[str]
    reversed: list[str]
    combine: Literal["mean", "sum"]
    bounds: tuple[float, float]
    complete: int  # the trials with an answer on every dimension, which alone have a score
    incomplete: int
    reliability: list[Reliability]


def as_planned(totals: Sequence[Total]) -> list[PlannedTotal]:
    """A rubric's totals."""
    return [PlannedTotal(name=t.name, of=list(t.of), combine=t.combine) for t in totals]


def totals_of(settings: Settings) -> list[PlannedTotal]:
    """The rubric's, and then the plan's."""
    return [*as_planned(settings.rubric.totals), *settings.plan.totals]


def with_totals(
    parts: Sequence[Ratings], totals: Sequence[PlannedTotal], place: object
) -> tuple[list[Ratings], list[Score]]:
    """The totals that have any score, and then the dimensions."""
    known = {fold(part.dimension or PLAIN): part for part in parts}
    names = [part.dimension or PLAIN for part in parts]
    made: list[Ratings] = []
    scores: list[Score] = []
    for total in totals:
        where = f"{place}: the total '{total.name}'"
        if fold(total.name) in (*known, *(fold(score.name) for score in scores)):
            raise EmpathyKitError(f"{where} has the name of a dimension or total. Rename it.")
        if absent := [name for name in total.of if fold(name) not in known]:
            raise EmpathyKitError(
                f"{where} needs '{absent[0]}', which has no ratings. {suggest(absent[0], names)}"
            )
        ratings, score = _total(total, [known[fold(name)] for name in total.of], where)
        made += [] if ratings.frame["excluded"].all() else [ratings]
        scores.append(score)
    return [*made, *parts], scores


def _total(total: PlannedTotal, parts: list[Ratings], where: str) -> tuple[Ratings, Score]:
    low, high = _shared_scale(total, parts, where)
    names = [part.dimension or PLAIN for part in parts]
    turned = [
        name
        for name, part in zip(names, parts, strict=True)
        if not part.higher_is_better or fold(name) in map(fold, total.reverse)
    ]
    rows = pd.concat(
        part.in_order(with_excluded=True).assign(dimension=name)
        for name, part in zip(names, parts, strict=True)
    ).reset_index(drop=True)
    if rows.duplicated([*TRIAL, "dimension"]).any():
        raise EmpathyKitError(
            f"{where} needs to know whose answers belong together, but one id has rated a response "
            "several times. Give each rater an id of their own."
        )
    rows = rows.set_axis(rows.groupby(TRIAL, dropna=False).ngroup())
    answers = rows.pivot(columns="dimension", values="rating")[names].astype(float)
    answers[turned] = low + high - answers[turned]
    trials = rows[~rows.index.duplicated()].sort_index()
    trials["excluded"] = rows.groupby(level=0)["excluded"].any()
    is_complete, counts = answers.notna().all(axis=1), ~trials["excluded"]
    count = len(names) if total.combine == "sum" else 1
    trials = trials.assign(rating=answers.mean(axis=1) * count, dimension=total.name)
    trials["rating"] = trials["rating"].round(10)  # so that equal sums are equal numbers
    for name, end in (("low", low), ("high", high)):
        trials[name] = answers.fillna(end).mean(axis=1) * count

    kept = trials[is_complete & counts]
    evaluators = kept["rater"].where(kept["rater_kind"] == "llm")
    score = Score(
        total.name,
        names,
        turned,
        total.combine,
        (low * count, high * count),
        complete=len(kept),
        incomplete=int((~is_complete & counts).sum()),
        reliability=[
            reliability(answers.loc[theirs.index], theirs)
            for _, theirs in kept.groupby(evaluators.fillna(""))
        ],
    )
    notes = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    if turned == names and not total.reverse:
        notes.append(
            Limit(
                f"A higher {total.name} is better, since all its parts mark faults and so are "
                "reversed. To total the faults as they are, remove `higher_is_better = false`."
            )
        )
    if score.incomplete:
        notes.append(
            f"Responses on which a rater left a part of {total.name} unanswered have no score "
            f"from that rater: {score.incomplete:,} of {score.incomplete + score.complete:,}."
        )
    slider = Slider(*score.bounds)
    ratings = replace(
        parts[0],
        frame=trials[is_complete].drop(columns=["low", "high"]).reset_index(drop=True),
        labels=labels_of(Dimension("", "", slider.ends, slider=slider)),
        sources=list(dict.fromkeys(source for part in parts for source in part.sources)),
        notes=notes,
        dimension=total.name,
        question="",
        higher_is_better=True,
        continuous=True,
        is_total=True,
        absent=_absent(parts, trials[~is_complete & counts]),
    )
    if not any(part.knows_refusals for part in parts):
        ratings = replace(ratings, frame=ratings.frame.drop(columns=["refusal", "truncated"]))
    return ratings, score


def _absent(parts: list[Ratings], incomplete: pd.DataFrame) -> Absent | None:
    """A trial lacks its total if it lacks a part, and the other parts bound that total."""
    if not (absent := [part.absent for part in parts if part.absent]):
        return None
    lost = pd.concat(each.ratings for each in absent).drop_duplicates(TRIAL)
    bounds = incomplete[[*TRIAL, "low", "high"]].astype({"condition": object})
    return Absent(absent[0].responses, lost.astype({"condition": object}).merge(bounds, "left"))


def _shared_scale(total: PlannedTotal, parts: list[Ratings], where: str) -> tuple[float, float]:
    low, high = total.scale or parts[0].bounds
    for part in parts:
        ends = f"'{part.dimension}' runs from {part.bounds[0]:g} to {part.bounds[1]:g}"
        if total.scale and not low <= part.bounds[0] <= part.bounds[1] <= high:
            raise EmpathyKitError(
                f"{where} has the scale {low:g} to {high:g}, but {ends}. Correct `scale`."
            )
        if not total.scale and part.bounds != (low, high):
            widest = min(p.bounds[0] for p in parts), max(p.bounds[1] for p in parts)
            raise EmpathyKitError(
                f"{where} needs one scale, or one dimension would outweigh another. But "
                f"'{parts[0].dimension}' runs from {low:g} to {high:g}, and {ends}. If they share "
                f"a scale whose ends nobody chose, add scale = [{widest[0]:g}, {widest[1]:g}] to "
                "the total. If not, leave one out."
            )
    return low, high
