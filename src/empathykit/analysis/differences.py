"""Everything found in the ratings of one evaluator: the people, or a judge."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from empathykit.analysis import classical, contrasts, design, emotions, moderation, responses
from empathykit.analysis.comparison import Comparison, Findings
from empathykit.analysis.design import Unsupported
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.robustness import robustness
from empathykit.errors import EmpathyKitError
from empathykit.study.settings.plan import Plan


def differences(ratings: Ratings, everyone: pd.DataFrame, plan: Plan, is_judge: bool) -> Findings:
    """`everyone` has the evaluator's excluded ratings too, for the robustness table."""
    frame = everyone[~everyone["excluded"]]
    rated = [source for source in ratings.sources if source in set(frame["source"])]
    counts = pd.crosstab(frame["source"], frame["rating"])
    counts = counts.reindex(index=rated, columns=list(ratings.labels), fill_value=0)
    findings: Findings = {
        "n": len(frame),
        "raters": frame["rater"].nunique(),
        "items": frame["item"].nunique(),
        "between_subjects": not is_judge and design.raters_keep_to_one_source(frame),
        "counts": {source: row.tolist() for source, row in counts.iterrows()},
        "means": frame.groupby("source")["rating"].mean().reindex(rated).to_dict(),
        "rating_by_length": responses.rating_by_length(frame, rated),
    }

    frame, cautions = design.without_confounded(frame)
    sources = [source for source in rated if source in set(frame["source"])]
    baseline = plan.baseline if plan.baseline in sources else sources[0]
    if baseline != plan.baseline:
        cautions.append(f"{plan.baseline} cannot be compared, so the baseline is {baseline}.")
    comparison = Comparison(frame, sources, baseline, plan)
    findings |= {
        "baseline": baseline,
        "observed_by_emotion": emotions.observed(comparison),
        "cautions": cautions + design.cautions(frame, ratings.labels, is_judge),
        "left_out": {},
    }
    analyses: dict[str, Callable[[Comparison], object]] = {
        "contrasts": contrasts.odds,
        "top_contrasts": contrasts.top_label,
        "pairs": contrasts.pairs,
        "linear_contrasts": contrasts.linear,
        "variances": contrasts.variances,
        "proportional_odds": contrasts.proportional_odds,
        "valence": emotions.by_valence,
        "emotions": emotions.unpooled,
        "pooled_emotions": emotions.pooled,
        "classical": classical.classical,
        "robustness": partial(robustness, ratings=ratings, everyone=everyone, is_judge=is_judge),
    }
    if not is_judge:
        analyses["moderation"] = moderation.by_empathy
    for name, analysis in analyses.items():
        try:
            design.require_comparable(frame)
            findings[name] = analysis(comparison)
        except (Unsupported, EmpathyKitError) as reason:
            findings[name], findings["left_out"][name] = None, str(reason)
    if findings["contrasts"]:
        findings["cautions"] += design.spread_cautions(comparison.models.fits["main"])
    return findings | {
        "models": comparison.models.fits,
        "diagnostics": comparison.models.diagnostics,
    }
