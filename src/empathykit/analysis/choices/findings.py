"""All results of one table of choices."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from empathykit.analysis.choices import design, shares
from empathykit.analysis.choices.agreement import ChoiceAgreement, Flips, agreement_of, flips_of
from empathykit.analysis.choices.favoring import self_favoring_of
from empathykit.analysis.choices.losses import losses_of
from empathykit.analysis.choices.preferences import Evaluator
from empathykit.analysis.choices.results import Advantage, Breakdown, Preferences
from empathykit.analysis.choices.table import PEOPLE, Choices
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.results import SelfFavoring
from empathykit.analysis.findings import NoRatings
from empathykit.analysis.missing.losses import Losses
from empathykit.analysis.responses import Example, SourceResponses, describe, examples
from empathykit.io.results import INLINE, OPTIONAL, PREFIXED
from empathykit.parallel.workers import run_all
from empathykit.stats.agreement import Coefficient
from empathykit.study.settings.plan import Plan

_MANY_CHOICES = 20_000


@dataclass(frozen=True)
class Chosen:
    """What all people chose, or one judge."""

    judge: str | None
    n: int
    raters: int
    main: Preferences = field(metadata=INLINE)
    pairs: list[Advantage]
    by: dict[str, Breakdown]  # by each of condition, valence and emotion that varies
    left_out: dict[str, str]  # those of the three that could not be tested, with the reason
    first_share: Coefficient | None = field(metadata=PREFIXED)  # None unless the order varies
    longer_share: Coefficient = field(metadata=PREFIXED)


@dataclass(frozen=True)
class ChoiceAnalysis:
    simulated: bool
    plan: Plan
    emotion_count: int
    item_count: int
    people: Chosen | NoRatings
    judges: dict[str, Chosen]
    agreement: list[ChoiceAgreement]
    flips: list[Flips]
    own_picks: list[shares.OwnPicks]
    self_favoring: SelfFavoring
    missing: Losses | None = field(metadata=OPTIONAL)  # if anything is
    responses: list[SourceResponses]
    examples: list[Example]

    @property
    def evaluators(self) -> list[Chosen]:
        """The first is the one that the report leads with."""
        return [each for each in (self.people, *self.judges.values()) if isinstance(each, Chosen)]


def analyse(choices: Choices, plan: Plan) -> ChoiceAnalysis:
    """The plan is resolved against the choices."""
    frame, replies = choices.counted, choices.as_ratings()
    tasks = [partial(_chosen, choices, rows, plan) for _, rows in choices.evaluators()]
    found = run_all("Fitting models", tasks, share=is_long(choices))
    shown, favoring = replies.in_order(), self_favoring_of(choices, plan)
    agreement = agreement_of(frame)
    mains = {each.judge or PEOPLE: each.main for each in found}
    return ChoiceAnalysis(
        simulated=choices.simulated,
        plan=plan,
        emotion_count=frame["emotion"].nunique(),
        item_count=frame["item"].nunique(),
        people=next((each for each in found if not each.judge), NoRatings()),
        judges={each.judge: each for each in found if each.judge},
        agreement=agreement,
        flips=list(flips_of(frame)),
        own_picks=list(shares.own_picks(frame, plan)),
        self_favoring=favoring,
        missing=losses_of(choices, plan, mains, favoring.tests or (), agreement),
        responses=describe(replies, shown),
        examples=examples(replies, shown),
    )


def is_long(choices: Choices) -> bool:
    """Whether there is enough work to share among processes."""
    return bool(choices.judges) and len(choices.frame) >= _MANY_CHOICES


def _chosen(choices: Choices, rows: pd.DataFrame, plan: Plan) -> Chosen:
    evaluator, by, left_out = Evaluator(choices, rows, plan), {}, {}
    for column in ("condition", "valence", "emotion"):
        try:
            if rows[column].nunique() > 1:
                by[column] = evaluator.by(column)
        except Unsupported as reason:
            left_out[column] = str(reason)
    return Chosen(
        rows["rater"].iloc[0] if rows["rater_kind"].iloc[0] == "llm" else None,
        len(rows),
        rows["rater"].nunique(),
        evaluator.preferences(),
        evaluator.pairs(),
        by,
        left_out,
        shares.first_share(rows) if design.order_varies(rows) else None,
        shares.longer_share(rows),
    )
