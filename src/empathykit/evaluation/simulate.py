"""A simulated crowd, whose ratings follow the report's ordinal model with known effects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from empathykit.evaluation.assignment.counterbalance import Counterbalance, Screen
from empathykit.evaluation.assignment.pairing import Pairing, PairScreen
from empathykit.evaluation.importing.merging import person_rating
from empathykit.stats.codes import Codes
from empathykit.study.records import Batch, Pair, Response, digest
from empathykit.study.settings import Settings
from empathykit.study.settings.dump import stable_dump
from empathykit.study.store import Store


@dataclass(frozen=True)
class Crowd:
    """On the log-odds scale. The defaults are rounded from our fit to Welivita and Pu's data."""

    thresholds: tuple[float, ...] = (-2.0, 0.1)
    rater_sd: float = 0.93
    item_sd: float = 0.40
    emotion_sd: float = 0.32
    response_sd: float = 0.0  # those data cannot give it: each response was rated once
    emotion_source_sd: float = 0.0  # of a source's effect in one emotion, about its average
    preference_sd: float = 0.0  # of a rater's taste for each source, or condition, among several
    condition_sd: float = 0.0  # of a condition's effect on one response


# Those that are in the id of every simulation: see `stable_dump`.
CROWD_FIELDS = (
    "thresholds",
    "rater_sd",
    "item_sd",
    "emotion_sd",
    "response_sd",
    "emotion_source_sd",
)


@dataclass(frozen=True)
class Judge:
    """It sees `sensitivity` times a response's quality, plus `bias` if an LLM wrote it."""

    sensitivity: float
    bias: float


def dealt(
    responses: pd.DataFrame,
    dealing: Counterbalance,
    per_rater: int,
    passes: int,
    random: np.random.Generator,
) -> pd.DataFrame:
    """Each response `passes` times under each condition, with a rater who sees `per_rater`."""
    lists, size = [], per_rater // dealing.showings
    for round_ in range(passes):
        items = list(random.permutation(responses["item"].unique()))
        rows = [
            (f"sim-{round_}-{at // size}-{arm.name}", *screen)
            for at, arm in product(range(0, len(items), size), dealing.arms)
            for screen in dealing.screens(arm, items[at : at + size])
        ]
        screens = pd.DataFrame(rows, columns=["rater", *Screen._fields])
        lists.append(responses.merge(screens, on=["item", "source"]))
    frame = pd.concat(lists, ignore_index=True)
    return frame if any(dealing.conditions) else frame.drop(columns="condition")


def dealt_pairs(
    items: Sequence[str],
    pairing: Pairing,
    per_rater: int,
    passes: int,
    random: np.random.Generator,
) -> pd.DataFrame:
    """Each pair of replies `passes` times, with a rater who sees `per_rater`."""
    blocks = {}
    for round_ in range(passes):
        shuffled = random.permutation(items).tolist()
        for at in range(0, len(items), per_rater):
            blocks[f"sim-{round_}-{at // per_rater}"] = shuffled[at : at + per_rater]
    lists = pairing.deal(blocks)
    rows = [("-".join(place), *screen) for place in lists for screen in lists[place]]
    return pd.DataFrame(rows, columns=["rater", *PairScreen._fields])


def between_subjects(
    responses: pd.DataFrame, per_rater: int, passes: int, random: np.random.Generator
) -> pd.DataFrame:
    """As in the reference study: each rater sees one source."""
    dealing = Counterbalance(tuple(responses["source"].unique()))
    return dealt(responses, dealing, per_rater, passes, random)


def simulate_ratings(
    design: pd.DataFrame,
    effects: Mapping[str, float],
    crowd: Crowd,
    random: np.random.Generator,
    *,
    shifts: np.ndarray | float = 0.0,
    judge: Judge | None = None,
) -> np.ndarray:
    """A rating, from 1, for each row of rater, item, source and emotion. No text is read.

    A crowd without thresholds gives the latent number itself, as on a slider.
    `shifts` adds to each row's quality. The `judge` gives the rows whose rater_kind is "llm".
    """

    codes = Codes(design)

    def drawn(sd: float, *columns: str) -> np.ndarray:
        return np.asarray(random.normal(0, sd, codes.count(*columns))[codes.of(*columns)])

    leniency = drawn(crowd.rater_sd, "rater")
    for factor in ("source", "condition") if crowd.preference_sd else ():
        if factor in design and codes.count("rater", factor) > codes.count("rater"):
            leniency += drawn(crowd.preference_sd, "rater", factor)
    if crowd.condition_sd:
        leniency += drawn(crowd.condition_sd, "item", "source", "condition")
    quality = design["source"].map(dict(effects)).to_numpy(float, na_value=0.0)
    quality = quality + shifts + drawn(crowd.item_sd, "item") + drawn(crowd.emotion_sd, "emotion")
    quality += drawn(crowd.response_sd, "item", "source")
    if crowd.emotion_source_sd:
        # Centred, so that a source's effect is its average over these emotions, as the report's is.
        varying = pd.Series(drawn(crowd.emotion_source_sd, "emotion", "source"), design.index)
        quality += (varying - varying.groupby(design["source"]).transform("mean")).to_numpy()
    latent = quality + leniency
    if judge is not None:
        seen = judge.sensitivity * quality + judge.bias * design["source_kind"].eq("llm").to_numpy()
        latent = np.where(design["rater_kind"].eq("llm"), seen, latent)
    latent = latent + random.logistic(size=len(design))
    return np.asarray(np.searchsorted(crowd.thresholds, latent) + 1 if crowd.thresholds else latent)


def simulate_choices(
    design: pd.DataFrame,
    effects: Mapping[str, float],
    crowd: Crowd,
    random: np.random.Generator,
    *,
    judge: Judge | None = None,
    humans: Sequence[str] = (),
) -> np.ndarray:
    """A choice, from 1 for the second reply, for each row of rater, item, first and second.

    The crowd has two thresholds with ties, and one without. Their mean, with its sign changed, is
    the liking for the first place. The `judge` gives the rows whose rater_kind is "llm".
    """
    sides = pd.concat(design.assign(source=design[side]) for side in ("first", "second"))
    codes = Codes(sides)

    def drawn(sd: float, *columns: str) -> np.ndarray:
        return np.asarray(random.normal(0, sd, codes.count(*columns))[codes.of(*columns)])

    quality = sides["source"].map(dict(effects)).to_numpy(float, na_value=0.0)
    quality = quality + drawn(crowd.response_sd, "item", "source")
    appeal = quality + drawn(crowd.preference_sd, "rater", "source")
    if judge is not None:
        seen = judge.sensitivity * quality + judge.bias * ~sides["source"].isin(humans).to_numpy()
        appeal = np.where(sides["rater_kind"].eq("llm"), seen, appeal)
    first, second = appeal.reshape(2, -1)
    latent = first - second + random.logistic(size=len(design))
    return np.asarray(np.searchsorted(crowd.thresholds, latent) + 1)


def store_simulated_crowd(
    settings: Settings, store: Store, effects: Mapping[str, float], passes: int, seed: int
) -> None:
    design, per_rater = settings.design, settings.design.crowd.responses_per_rater
    crowd = Crowd()
    if design.pairs:  # made up: no liking for either place, and about one tie in five
        crowd = Crowd(
            (-0.5, 0.5) if design.pairs.ties else (0,), response_sd=0.5, preference_sd=0.5
        )
    random = np.random.default_rng(seed)
    with store.writing():
        contents = store.load()
        found = contents.responses
        shown: list[Response | Pair]
        if design.pairs:
            items = [i for i in contents.items if all((i, s) in found for s in contents.sources)]
            pairing = Pairing.among(contents, contents.sources)
            plan = dealt_pairs(items, pairing, per_rater, passes, random)
            answers = simulate_choices(plan, effects, crowd, random)
            shown = [Pair(found[item, a], found[item, b]) for _, item, a, b in plan.to_numpy()]
        else:
            rows = [(*key, contents.items[key[0]].emotion) for key in sorted(found)]
            responses = pd.DataFrame(rows, columns=["item", "source", "emotion"])
            dealing = Counterbalance.of(design, contents.sources)
            plan = dealt(responses, dealing, per_rater, passes, random)
            answers = simulate_ratings(plan, effects, crowd, random)
            shown = [found[key] for key in zip(plan["item"], plan["source"], strict=True)]

        details = {"effects": dict(effects), "seed": seed, **stable_dump(crowd, CROWD_FIELDS)}
        batch = Batch(id=digest(details), kind="simulation", origin="simulated", details=details)
        stored = {rating.id for rating in contents.every_rating}
        scale = design.pairs.scale if design.pairs else design.scale.labels
        ratings = [
            person_rating(rater, subject, answer, scale, batch.id, True)
            for rater, subject, answer in zip(plan["rater"], shown, answers, strict=True)
        ]
        if new := [rating for rating in ratings if rating.id not in stored]:
            store.batches.append([batch])
            store.ratings.append_all(new)
