"""A simulated crowd, whose ratings follow the report's ordinal model with known effects."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from empathykit.evaluation.importing.merging import person_rating
from empathykit.study.records import Batch, digest
from empathykit.study.settings import Settings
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


@dataclass(frozen=True)
class Judge:
    """It sees `sensitivity` times a response's quality, plus `bias` if an LLM wrote it."""

    sensitivity: float
    bias: float


def between_subjects(
    responses: pd.DataFrame, per_rater: int, passes: int, random: np.random.Generator
) -> pd.DataFrame:
    """Each response `passes` times, with a rater who sees `per_rater` responses of one source."""
    lists = []
    items = responses["item"].unique()
    for round_ in range(passes):
        list_of = dict(
            zip(random.permutation(items), np.arange(len(items)) // per_rater, strict=True)
        )
        number = responses["item"].map(list_of).astype(str)
        lists.append(responses.assign(rater=f"sim-{round_}-" + number + "-" + responses["source"]))
    return pd.concat(lists, ignore_index=True)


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

    `shifts` adds to each row's quality. The `judge` gives the rows whose rater_kind is "llm".
    """

    def drawn(sd: float, *columns: str) -> np.ndarray:
        group = design.groupby(list(columns), dropna=False).ngroup().to_numpy()
        return np.asarray(random.normal(0, sd, group.max() + 1)[group])

    leniency = drawn(crowd.rater_sd, "rater")
    quality = design["source"].map(lambda source: effects.get(source, 0.0)).to_numpy(float)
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
    return np.asarray(np.searchsorted(crowd.thresholds, latent) + 1)


def store_simulated_crowd(
    settings: Settings, store: Store, effects: Mapping[str, float], passes: int, seed: int
) -> None:
    crowd = Crowd()
    design = settings.design
    random = np.random.default_rng(seed)
    with store.writing():
        contents = store.load()
        rows = [(*key, contents.items[key[0]].emotion) for key in sorted(contents.responses)]
        responses = pd.DataFrame(rows, columns=["item", "source", "emotion"])
        plan = between_subjects(responses, design.crowd.responses_per_rater, passes, random)
        plan["rating"] = simulate_ratings(plan, effects, crowd, random)

        details = {"effects": dict(effects), "seed": seed, **asdict(crowd)}
        batch = Batch(id=digest(details), kind="simulation", origin="simulated", details=details)
        stored = {rating.id for rating in contents.every_rating}
        ratings = [
            person_rating(
                rater, contents.responses[item, source], rating, design.scale.labels, batch.id, True
            )
            for rater, item, source, rating in plan[
                ["rater", "item", "source", "rating"]
            ].to_numpy()
        ]
        if new := [rating for rating in ratings if rating.id not in stored]:
            store.batches.append([batch])
            store.ratings.append_all(new)
