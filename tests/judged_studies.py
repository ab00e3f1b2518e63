"""Simulated studies in which the judges' bias is known. The benchmarks use them too."""

import numpy as np
import pandas as pd

QUALITY = {"human": 0.0, "a": 0.45, "b": 0.38, "c": 0.20, "d": 0.33}
CUTS = (-1.15, 0.0)


def judged_study(
    seed,
    judges=None,
    dialogues=1000,
    twice=1.0,
    quality=QUALITY,
    cuts=CUTS,
    per_rater=10,
    nested=True,
    human_sd=0.55,
    emotions=8,
    careless=0.0,
):
    """People see quality + rater + noise, and a share `twice` of responses has a second rater.

    `judges` maps a name to its traits: `slope` on quality, `shift`, `bias` toward LLM responses,
    `likes` (source -> bias), `mood` (slope on the prompt alone), `wordy` (slope on length) and
    `shared` (slope on a feature of each response that people ignore, and no source has more of).
    Raters keep to one source if `nested`, and a share `careless` of them ignores quality.
    """
    random = np.random.default_rng(seed)
    item = np.tile(np.arange(dialogues), len(quality))
    source = np.repeat(list(quality), dialogues)
    is_llm, size = source != "human", len(item)
    prompt = random.normal(0, 0.2, dialogues)[item]
    own = random.normal(0, np.where(is_llm, 0.55, human_sd))
    merit = np.repeat(list(quality.values()), dialogues) + prompt + own
    length = random.normal(is_llm * 1.0, 0.6)
    responses = pd.DataFrame(
        {
            "item": [f"i{number}" for number in item],
            "source": source,
            "source_kind": np.where(is_llm, "llm", "human"),
            "emotion": [f"e{number % emotions}" for number in item],
            "words": np.round(24 * 2**length).astype(int),
        }
    )

    def rated(rows, latent, rater, kind):
        rating = np.searchsorted(cuts, latent + random.normal(size=len(rows))) + 1
        return responses.iloc[rows].assign(rater=rater, rater_kind=kind, rating=rating)

    tables = []
    lists = random.permutation(dialogues)[item] // per_rater  # the same in both rounds
    for round_, share in enumerate((1, twice)):
        if nested:
            rows = np.flatnonzero(lists < share * (lists.max() + 1))
            rater = (lists + np.arange(size) // dialogues * dialogues)[rows]
        else:
            rows = random.permutation(size)[: round(share * size)]
            rater = np.arange(len(rows)) // per_rater
        leniency = random.normal(0, 0.5, size)[rater]
        names = [f"p{round_}-{number}" for number in rater]
        attends = (random.random(size) >= careless)[rater]
        tables.append(rated(rows, merit[rows] * attends + leniency, names, "human"))
    for name, traits in ({"judge": {}} if judges is None else judges).items():
        latent = traits.get("slope", 1) * merit + traits.get("shift", 0)
        latent += traits.get("bias", 0) * is_llm + traits.get("mood", 0) * prompt
        latent += traits.get("wordy", 0) * length
        latent += traits.get("shared", 0) * (length - is_llm) / 0.6
        for liked, bias in traits.get("likes", {}).items():
            latent += bias * (source == liked)
        tables.append(rated(np.arange(size), latent, name, "llm"))
    return pd.concat([table for table in tables if len(table)], ignore_index=True)


def study_with_tastes(seed, judges, taste, models=8, heavy=False, dialogues=300, **design):
    """Judges that are also sources, each with a taste of its own for every model.

    Tastes have the SD `taste`, or that of a judge's trait of that name. They are normal, or if
    `heavy` follow Student's t with 3 df. The trait `favour` is a judge's bias toward its own model.
    Model a is truly the best by a wide margin.
    """
    random = np.random.default_rng([*np.atleast_1d(seed), 1])
    quality = dict(zip("abcdefgh", (1.0, 0.3, 0.1, 0.2, 0.5, 0.4, 0.0, 0.6)[:models], strict=False))
    with_tastes = {}
    for name, traits in judges.items():
        draws = random.standard_t(3, models) / 3**0.5 if heavy else random.normal(size=models)
        likes = dict(zip(quality, traits.get("taste", taste) * draws, strict=True))
        likes[name] = likes.get(name, 0) + traits.get("favour", 0)
        with_tastes[name] = traits | {"likes": likes}
    return judged_study(seed, with_tastes, dialogues, quality={"human": 0} | quality, **design)
