"""Whether people can tell who wrote a response, and how they rate what they take for an LLM's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import sqrt

import pandas as pd
from scipy import special

from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Design, Unsupported, model_terms, require_comparable
from empathykit.analysis.models import Models
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.ratings.trials import TRIAL
from empathykit.analysis.rows import records
from empathykit.analysis.small_sample import Allowance
from empathykit.io.results import OPTIONAL
from empathykit.stats.mixed.weighted import weighted_sums

_FEWEST = 5  # raters, and items


@dataclass(frozen=True)
class Share:
    """Of right guesses, with a 95% interval that allows for raters and items."""

    source: str
    kind: str
    n: int
    share: float
    conf_low: float | None
    conf_high: float | None


@dataclass(frozen=True)
class Index:
    estimate: float | None
    std_error: float | None
    conf_low: float | None
    conf_high: float | None
    p_value: float | None
    df: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Guesses:
    """People's guesses, each trial once. The signal is that an LLM wrote the response.

    So a positive `criterion` is a lean toward answering "human".
    """

    n: int
    raters: int
    unanswered: int
    right: dict[str, float]  # by source
    shares: list[Share]
    said_llm: float
    said_llm_by_condition: dict[str, float]
    d_prime: Index | None = None
    criterion: Index | None = None
    formula: str | None = None
    note: str = ""  # why there are no indices


@dataclass(frozen=True)
class GuessedMean:
    source: str
    guess: str
    n: int
    mean: float


@dataclass(frozen=True)
class ByGuess:
    """Observational: raters chose their guesses, and did so after rating."""

    means: list[GuessedMean]
    contrast: Contrast  # taken for an LLM's less taken for a person's, within a source
    formula: str


def guesses_in(parts: Sequence[Ratings]) -> Guesses | None:
    """None if no person guessed."""
    frames = [part.in_order() for part in parts if not part.is_total]
    # People who share an id have several trials of one response.
    frames = [f.assign(repeat=f.groupby(TRIAL, dropna=False).cumcount()) for f in frames]
    rows = pd.concat(frames).query("rater_kind == 'human'").sort_values("guess", kind="stable")
    rows = rows.drop_duplicates([*TRIAL, "repeat"]).sort_values(TRIAL, ignore_index=True)
    trials = rows.dropna(subset="guess")
    if trials.empty:
        return None
    trials = trials.assign(rating=trials["guess"].eq("llm").astype(int))
    order = dict.fromkeys(source for part in parts for source in part.sources)
    shares = [_share(of) for source in order if len(of := trials[trials["source"] == source])]
    by_condition = trials.groupby("condition")["rating"].mean()
    found = Guesses(
        n=len(trials),
        raters=trials["rater"].nunique(),
        unanswered=len(rows) - len(trials),
        right={each.source: each.share for each in shares},
        shares=shares,
        said_llm=float(trials["rating"].mean()),
        said_llm_by_condition={str(k): v for k, v in by_condition.items() if len(by_condition) > 1},
    )
    try:
        return _with_detection(found, trials)
    except Unsupported as reason:
        return replace(found, note=str(reason))


def _share(trials: pd.DataFrame) -> Share:
    """Wilson's interval, for the number of trials that two-way clustering leaves."""
    is_right = trials["guess"] == trials["source_kind"]
    n, share = len(trials), float(is_right.mean())
    about = trials["source"].iloc[0], trials["source_kind"].iloc[0], n, share
    counts = [trials[unit].nunique() for unit in ("rater", "item")]
    if min(counts) < _FEWEST:
        return Share(*about, None, None)
    residuals = is_right - share
    by_rater, by_item = (
        (residuals.groupby(trials[unit]).sum() ** 2).sum() * count / (count - 1)
        for unit, count in zip(("rater", "item"), counts, strict=True)
    )
    alone = (residuals**2).sum()
    size = (
        n * alone / max(by_rater + by_item - alone, by_rater, by_item, alone)
        if alone
        else min(counts)
    )
    spread = float(special.stdtrit(min(counts) - 1, 0.975)) ** 2 / size
    middle = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return Share(*about, max(0.0, middle - half), min(1.0, middle + half))


def _with_detection(found: Guesses, trials: pd.DataFrame) -> Guesses:
    if trials["source_kind"].nunique() < 2:
        raise Unsupported(
            "d\N{PRIME} needs guesses about both human-written and LLM-written responses."
        )
    fewest = min(trials[unit].nunique() for unit in ("rater", "item"))
    if fewest < _FEWEST:
        raise Unsupported(
            f"d\N{PRIME} needs guesses by {_FEWEST} raters about {_FEWEST} items, or more."
        )
    if trials.groupby("source_kind")["rating"].nunique().min() < 2:
        raise Unsupported(
            "Every guess about one kind of author is the same, so d\N{PRIME} has no estimate."
        )
    require_comparable(trials)
    terms = model_terms(trials, emotion="none", kinds=True)
    terms = replace(terms, fixed=(terms.fixed[0].replace("source", "source_kind"),))
    models = Models({}, link="probit")
    fit = models.fit("guesses", terms, trials, "binomial")
    sums = [{"llm": 1.0, "human": -1.0}, {"llm": -0.5, "human": -0.5}]
    table = weighted_sums(fit, ["source_kind"], [dict(each.items()) for each in sums])
    if table["estimate"].isna().any():
        raise Unsupported(f"d\N{PRIME} has no estimate. {table['note'].iloc[0]}")
    # With two sources, an effect of the source in a rater is one of the kind.
    factor = "source" if trials["source"].nunique() == 2 else "source_kind"
    sensitivity = models.allowance(fit, factor).of_table(table[:1])
    lean = Allowance(fewest - 1, sqrt(fewest / (fewest - 1))).of_table(table[1:])
    return replace(
        found,
        d_prime=records(sensitivity, Index)[0],
        criterion=records(lean, Index)[0],
        formula=fit.formula.replace("rating", "guess", 1),
    )


def by_guess(comparison: Comparison) -> ByGuess:
    frame = comparison.frame.dropna(subset="guess")
    if frame.groupby("source")["guess"].nunique().max() < 2:
        raise Unsupported("This needs a source that got both guesses.")
    terms, design = model_terms(frame, added=["guess"]), Design(frame)
    for unit in ("rater", "item"):
        if design.is_grouping(unit) and design.crossings(unit, ["guess"]):
            terms = replace(terms, random=(*terms.random, f"(1|{unit}:guess)"))
    fit = comparison.refit("by guess", frame, terms)
    table = weighted_sums(fit, ["guess"], [{"llm": 1.0, "human": -1.0}])
    table = with_odds_ratios(comparison.models.allowance(fit, "guess").of_table(table), fit)
    cells = frame.groupby(["source", "guess"])["rating"].agg(n="size", mean="mean").reset_index()
    means = sorted(records(cells, GuessedMean), key=lambda m: comparison.sources.index(m.source))
    contrast = records(table.assign(source="llm", versus="human"), Contrast)[0]
    return ByGuess(means, contrast, fit.formula)
