"""Takes a simulation's figures from the ratings of a pilot."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import hypot, isfinite, sqrt
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.conditions import cells
from empathykit.analysis.design import Design, Family, Unsupported, model_terms
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.analysis.models import Models
from empathykit.analysis.ratings import Ratings, dimensions_in
from empathykit.analysis.scales.totals import with_totals
from empathykit.errors import EmpathyKitError
from empathykit.planning.power.assumptions import LOGISTIC_SD, NOISE, Assumptions
from empathykit.report.inputs import of_study
from empathykit.stats import Fit
from empathykit.stats.latent.covariance import Residuals, covariance
from empathykit.stats.latent.margin import Margin, NotEstimable
from empathykit.study.settings import Settings, match_name, require_name
from empathykit.study.settings.plan import Method, Plan, PlannedTotal
from empathykit.study.store import Store

_ORIGIN = "the pilot"
_SDS = {
    "rater": "rater_sd",
    "item": "item_sd",
    "emotion": "emotion_sd",
    "emotion:source": "emotion_source_sd",
}
# With fewer, people's agreement is so uncertain that the assumed figure is the better guess.
_FEWEST_TWICE = 500
_ENOUGH_RATERS = 100


@dataclass(frozen=True)
class Pilot:
    path: Path
    ratings: Ratings


def read_pilot(path: Path, dimension: str, totals: Sequence[PlannedTotal] = ()) -> Pilot:
    """A study's folder or a ratings table. Of several dimensions or totals, the one so named."""
    if path.is_dir():
        settings, contents = Settings.load(path), Store(path).load()
        if not contents.ratings:
            raise EmpathyKitError(f"The study in {path} has no ratings yet. A pilot needs some.")
        found = of_study(settings, contents).parts
    else:
        found = dimensions_in(path)
    names = [part.dimension or "" for part in found]
    if len(found) > 1 and not match_name(dimension, names):
        wanted = [total for total in totals if total.name == dimension]
        found = with_totals(found, wanted, path)[0]
    parts = {part.dimension or "": part for part in found}
    problem = f"{path} has several dimensions, and none is the study's '{dimension}'."
    name = require_name(dimension, parts, problem) if len(parts) > 1 else next(iter(parts))
    return Pilot(path, parts[name])


def from_pilot(
    usual: Assumptions, pilot: Pilot, baseline: str, test: str, span: float | None = None
) -> tuple[Assumptions, list[str]]:
    """The figures that the pilot can give, and the usual ones for the rest; and cautions.

    `span` is the length of the study's scale, if that is continuous.
    """
    path, ratings = pilot.path, pilot.ratings
    everyone = ratings.in_order()
    people = design.without_confounded(everyone[everyone["rater_kind"] == "human"])[0]
    if people.empty:
        raise EmpathyKitError(f"{path} has no ratings by people that count. A pilot needs some.")
    people = cells.for_sources(people, baseline)[0]
    rated = [source for source in ratings.sources if source in set(people["source"])]
    notes = []
    if (named := match_name(baseline, rated)) is None:
        taken = f"{rated[0]} stands in" if span else f"the thresholds are {rated[0]}'s"
        notes.append(f"The pilot has no source {baseline}, so {taken}.")
    baseline = named or rated[0]
    try:
        fit = _fit(people, baseline, "gaussian" if ratings.continuous else "ordinal")
    except Unsupported as reason:
        raise EmpathyKitError(f"{path} cannot serve as a pilot. {reason}") from None

    sds = dict(zip(fit.variances["group"], fit.variances["sd"], strict=True))
    # A linear model's residual stands for the logistic noise.
    unit = sds["Residual"] / LOGISTIC_SD if ratings.continuous else 1
    response = sds.get("item:source", 0) / unit / NOISE
    is_repeated = people.duplicated(["item", "source"]).sum() >= _FEWEST_TWICE
    shrink = unit * hypot(1, response)
    figures: dict[str, Any] = {n: round(sd / shrink, 3) for n, sd in _named(sds, usual).items()}
    if ratings.continuous and span:
        low, high = ratings.bounds
        figures["rating_sd"] = float(f"{hypot(*sds.values()) * span / (high - low):.4g}")
    if ratings.continuous and is_repeated and "item:source" in sds:
        figures["response_ratio"] = round(response, 3)
    if not (ratings.continuous or span):
        figures["thresholds"] = tuple((fit.thresholds["estimate"] / shrink).round(3))
        if not np.isfinite(figures["thresholds"]).all():
            raise EmpathyKitError(
                f"{path} cannot serve as a pilot: {baseline} lacks ratings at one end of the "
                "scale, so the thresholds cannot be estimated. Use a larger pilot."
            )
    if len(rated) > 1:
        table = fit.contrasts("source", against=baseline).dropna(subset="estimate")
        effects = dict(zip(table["level"], (table["estimate"] / shrink).round(3), strict=True))
        figures["effects"] = effects
        llms = set(people.loc[people["source_kind"] == "llm", "source"])
        if baseline not in llms and (gaps := [effects[s] for s in effects if s in llms]):
            figures["llm_gap"] = round(fmean(gaps), 3)
    found = usual.updated(figures, _ORIGIN)
    if is_repeated and not ratings.continuous:
        with suppress(NotEstimable):
            found = found.updated({"response_ratio": _response_ratio(people, found)}, _ORIGIN)
        if test == "self-favoring" and ratings.judges:
            found = _with_sensitivity(found, everyone, ratings.judges[0], baseline)
    notes += [f"In the pilot, {note}" for note in fit.notes if "look alike" in note]
    return found, notes + _cautions(ratings, people, usual, found, span)


def _named(sds: dict[str, float], usual: Assumptions) -> dict[str, float]:
    """A fit's SDs, as those of the assumptions that the study's design has."""
    found = {_SDS[group]: sd for group, sd in sds.items() if group in _SDS}
    tastes = [sds[group] for group in ("rater:source", "rater:condition") if group in sds]
    if usual.preference_sd is None:
        # A rater of one source brings a liking for it, as well as their leniency.
        found["rater_sd"] = hypot(found["rater_sd"], *tastes)
    elif tastes:
        found["preference_sd"] = hypot(*tastes) / sqrt(len(tastes))
    varying = [sds[group] for group in ("item:condition", "item:source:condition") if group in sds]
    if varying and usual.condition_sd is not None:
        found["condition_sd"] = hypot(*varying)
    return found


def _fit(people: pd.DataFrame, baseline: str, family: Family) -> Fit:
    """The report's main model, with sources' effects varying by emotion if that can be fitted.

    The Laplace approximation would understate the variances, and so overstate the power.
    """
    is_comparison = people["source"].nunique() > 1
    if is_comparison:
        design.require_comparable(people)
    if not Design(people).is_grouping("rater"):
        raise Unsupported("Raters' variance needs several raters, each with several ratings.")
    method: Method = "ep" if family == "ordinal" else "laplace"
    models = Models({"source": baseline} if is_comparison else {}, method)
    if is_comparison and Design(people).has_emotions:
        with suppress(Unsupported):
            return models.fit("varying", model_terms(people, emotion="by_source"), people, family)
    return models.fit("main", model_terms(people), people, family)


def _response_ratio(people: pd.DataFrame, found: Assumptions) -> float:
    """From people's polychoric agreement, since the fit understates a variance of pairs."""
    table, rows = Table(people.reset_index(drop=True)), np.arange(len(people))
    ones = np.ones(len(rows))
    margin = Margin(table.ratings, table.sources, 0 * rows, ones, [], rows, len(rows))
    residuals = Residuals(margin, ones)
    total = hypot(NOISE, found.rater_sd, found.item_sd, found.emotion_sd) ** 2
    shared = total * covariance(residuals, residuals, [(1, table.responses), (-1, rows)]).value
    same_prompt = [(1, table.items), (-1, table.responses), (-1, table.sessions), (1, rows)]
    by_prompt = total * covariance(residuals, residuals, same_prompt).value
    share = float(np.clip((shared - by_prompt) / NOISE**2, 0, 0.95))
    return round(sqrt(share / (1 - share)), 3)


def _with_sensitivity(
    found: Assumptions, everyone: pd.DataFrame, judge: str, baseline: str
) -> Assumptions:
    """The adjusted test measures it in each evaluator's own SDs, which include its noise."""
    tested = Judges(everyone, Plan(baseline=baseline)).test(Variant(), ["adjusted"], [judge])
    ratio, crowd = float(tested["sensitivity"].iloc[0]), found.crowd
    quality = hypot(crowd.item_sd, crowd.emotion_sd, crowd.response_sd)
    rest = hypot(NOISE, quality, crowd.rater_sd) ** 2 - (ratio * quality) ** 2
    if not (isfinite(ratio) and ratio > 0 and rest > 0):
        return found
    slope = round(min(ratio * NOISE / sqrt(rest), 10), 3)
    return found.updated({"sensitivity": slope}, f"{_ORIGIN}'s judge {judge}")


def _cautions(
    ratings: Ratings,
    people: pd.DataFrame,
    usual: Assumptions,
    found: Assumptions,
    span: float | None,
) -> list[str]:
    notes = []
    if ratings.simulated:
        notes.append("The pilot's ratings are simulated, so they say nothing about real raters.")
    if (raters := people["rater"].nunique()) < _ENOUGH_RATERS:
        notes.append(
            f"The pilot has only {raters} raters, so its variances are rough, and the intervals "
            "here do not allow for that. Try a larger SD too, with --assume rater_sd=N."
        )
    low, high = ratings.bounds
    if ratings.continuous != bool(span):
        notes.append(
            "The pilot has another kind of scale, so only its relative variances are used."
        )
    elif span and span != high - low:
        notes.append(
            f"The pilot's scale is taken to run from {low:g} to {high:g}, and its rating_sd is "
            "rescaled to the study's. If that is wrong, give --assume rating_sd=N."
        )
    if len(found.thresholds) != len(usual.thresholds):
        notes.append(
            f"The pilot's ratings use {len(found.thresholds) + 1} labels and the study has "
            f"{len(usual.thresholds) + 1}. The simulation uses the pilot's."
        )
    return notes
