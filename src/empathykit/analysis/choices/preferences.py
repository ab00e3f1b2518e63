"""Which sources one evaluator prefers, overall and by valence, emotion or condition."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from typing import TypeVar

import numpy as np
import pandas as pd

from empathykit.analysis.choices import design
from empathykit.analysis.choices.model import Pair, Strengths
from empathykit.analysis.choices.results import (
    Advantage,
    Breakdown,
    Change,
    LogOdds,
    Preferences,
    Tally,
)
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.design import FEW_RATERS, MIN_ITEMS_PER_EMOTION, Unsupported
from empathykit.analysis.rows import corrected
from empathykit.study.settings.plan import Plan

Row = TypeVar("Row", Advantage, Change)
Counts = dict[tuple[str, str, str], int]  # by first, second and choice
_NO_KINDS = "This needs comparisons of both human-written and LLM-written replies."
_UNMEASURED = (
    "The order hardly ever varies, so the model takes it that neither place is favoured. If one "
    "is, and these rows are not already merged over both orders, that is part of the estimates."
)


class Evaluator:
    """All people, or one judge. `rows` are theirs among the `choices`."""

    def __init__(self, choices: Choices, rows: pd.DataFrame, plan: Plan) -> None:
        self._rows, self._plan, self._humans = rows, plan, choices.humans
        shown = pd.concat([rows["first"], rows["second"]]).value_counts()
        self._sources = [source for source in choices.sources if source in shown]
        self._notes: list[str] = []
        self.baseline = plan.baseline
        if self.baseline not in shown:
            self.baseline = max(self._sources, key=lambda s: (s in self._humans, shown[s]))
            self._notes.append(
                f"{plan.baseline} is in none of these comparisons, so the baseline is "
                f"{self.baseline}."
            )
        self._others = [source for source in self._sources if source != self.baseline]
        self._has_conditions = rows["condition"].nunique() > 1 and rows["condition"].notna().all()

    def preferences(self) -> Preferences:
        rows, notes = self._rows, [*self._notes]
        first_place = _tally(Counter(rows["choice"]))
        if isinstance(model := self._main, str):
            none = LogOdds(note=model)
            sources, pooled = self._advantages(model, _counts(rows), [])
            return Preferences(
                self.baseline, sources, pooled, none, first_place, none, None, None, {}, notes
            )
        if not (order_varies := design.order_varies(rows)):
            notes.append(_UNMEASURED)
        if self._has_conditions:
            notes.append("Each contrast is the mean over the conditions.")
        if 1 < rows["rater"].nunique() < FEW_RATERS:
            notes.append("There are few raters, so the result may not hold for other people.")
        sources, pooled = self._advantages(model, _counts(rows), model.levels, with_length=True)
        variances = model.fit.variances
        return Preferences(
            self.baseline,
            _corrected(sources, self._plan.correction),
            pooled,
            model.position() if order_varies else LogOdds(note=design.ONE_ORDER),
            first_place,
            model.length(),
            model.fit.formula,
            "clustered" if variances.empty else model.fit.method,
            {
                f"({'1' if term == '(Intercept)' else f'0 + {term}'}|{group})": sd
                for group, term, _, sd, _ in variances.itertuples(index=False)
            },
            [*notes, *model.notes],
        )

    def pairs(self) -> list[Advantage]:
        """The plan's contrasts, or else every pair of sources, as one family."""
        wanted = self._plan.contrasts or [[b, a] for a, b in combinations(self._sources, 2)]
        model, counts = self._main, _counts(self._rows)
        levels = [] if isinstance(model, str) else model.levels
        found = [
            _advantage(model, counts, (source, versus), [(source, versus)], levels, True)
            for source, versus in wanted
            if source in self._sources and versus in self._sources
        ]
        return _corrected(found, self._plan.correction)

    def by(self, column: str) -> Breakdown:
        is_main = column == "condition" and self._has_conditions
        model = self._main if is_main else self._fitted(self._testable(column), column)
        if isinstance(model, str):
            raise Unsupported(model)
        sources, pooled = [], []
        for level, rows in model.frame.groupby(column):
            of_sources, of_kinds = self._advantages(model, _counts(rows), [str(level)])
            sources += [replace(row, level=str(level)) for row in of_sources]
            pooled.append(replace(of_kinds, level=str(level)))
        plan = self._plan
        correction = plan.emotion_correction if column == "emotion" else plan.correction
        changes = [np.zeros((0, 0))]
        for source in self._others:
            known = [r.level for r in sources if r.source == source and r.log_odds.std_error]
            if len(known) > 1:
                changes.append(model.changes((source, self.baseline), known[1:], known[0]))
        return Breakdown(
            column,
            model.levels,
            _corrected(sources, correction),
            _corrected(pooled, correction),
            model.joint_test(np.vstack(changes[1:] or changes)),
            [] if column == "emotion" else self._changes(model),
            model.fit.formula,
            model.notes,
        )

    @cached_property
    def _main(self) -> Strengths | str:
        return self._fitted(self._rows, "condition" if self._has_conditions else None)

    def _fitted(self, rows: pd.DataFrame, by: str | None) -> Strengths | str:
        """The model, or else why there is none."""
        shown = {*rows["first"].unique(), *rows["second"].unique()}
        sources = [source for source in (self.baseline, *self._others) if source in shown]
        try:
            design.require_choices(rows)
            design.require_odds(rows, self.baseline)
            return Strengths(rows, sources, self._humans, self._plan.method, by)
        except Unsupported as reason:
            return str(reason)

    def _testable(self, column: str) -> pd.DataFrame:
        """The rows at the levels in which both of their sources have enough prompts."""
        if self._rows[column].nunique() < 2:
            raise Unsupported(f"This needs comparisons with more than one {column}.")
        rows = self._rows.dropna(subset=column).astype({column: str})
        sides = pd.concat([rows.assign(source=rows[side]) for side in ("first", "second")])
        prompts = sides.groupby([column, "source"])["item"].transform("nunique").to_numpy()
        rows = rows.iloc[
            np.flatnonzero(prompts.reshape(2, -1).min(axis=0) >= MIN_ITEMS_PER_EMOTION)
        ]
        if rows[column].nunique() < 2 or not rows[["first", "second"]].eq(self.baseline).any(
            axis=None
        ):
            raise Unsupported(
                f"Testing each {column} needs at least {MIN_ITEMS_PER_EMOTION} prompts for each "
                f"{column} and source; here the usual number is {np.median(prompts):.0f}."
            )
        return rows

    def _advantages(
        self,
        model: Strengths | str,
        counts: Counts,
        levels: Sequence[str],
        with_length: bool = False,
    ) -> tuple[list[Advantage], Advantage]:
        """Each source's over the baseline, and all LLMs' over all human sources."""
        shown = [s for s in self._sources if isinstance(model, str) or s in model.sources]
        pairs = [(source, self.baseline) for source in shown if source != self.baseline]
        humans = [source for source in shown if source in self._humans]
        across = list(product([source for source in shown if source not in humans], humans))
        return (
            [_advantage(model, counts, pair, [pair], levels, with_length) for pair in pairs],
            _advantage(
                model if across else _NO_KINDS,
                counts,
                ("llm", "human"),
                across,
                levels,
                with_length,
            ),
        )

    def _changes(self, model: Strengths) -> list[Change]:
        found = []
        for source, (versus, level) in product(model.sources[1:], combinations(model.levels, 2)):
            as_they_are, equal = (
                model.log_odds(model.changes((source, self.baseline), [level], versus, each)[0])
                for each in (False, True)
            )
            found.append(
                Change(source, level, versus, as_they_are, equal if model.has_length else None)
            )
        return _corrected(found, self._plan.correction)


def _counts(rows: pd.DataFrame) -> Counts:
    return Counter(zip(*(rows[c].tolist() for c in ("first", "second", "choice")), strict=True))


def _tally(choices: dict[str, int]) -> Tally:
    return Tally(*(int(choices.get(choice, 0)) for choice in reversed(design.SCALE)))


def _advantage(
    model: Strengths | str,
    counts: Counts,
    names: Pair,
    pairs: list[Pair],
    levels: Sequence[str],
    with_length: bool = False,
) -> Advantage:
    observed = _tally(
        {
            choice: sum(
                counts.get((a, b, choice), 0) + counts.get((b, a, mirror), 0) for a, b in pairs
            )
            for choice, mirror in zip(design.SCALE, reversed(design.SCALE), strict=True)
        }
    )
    if isinstance(model, str):
        return Advantage(*names, LogOdds(note=model), observed)
    log_odds, win_rate = model.advantage(pairs, levels)
    if not (with_length and win_rate and model.has_length):
        return Advantage(*names, log_odds, observed, win_rate)
    return Advantage(*names, log_odds, observed, win_rate, *model.advantage(pairs, levels, True))


def _corrected(rows: list[Row], correction: str) -> list[Row]:
    """The tests of the replies as they are make one family, and those at equal length another."""

    def as_family(tests: list[LogOdds]) -> list[LogOdds]:
        p_values = corrected(correction, [test.p_value for test in tests])
        return [replace(test, p_adjusted=p) for test, p in zip(tests, p_values, strict=True)]

    plain = as_family([row.log_odds for row in rows])
    equal = as_family([row.at_equal_length or LogOdds() for row in rows])
    return [
        replace(row, log_odds=odds, at_equal_length=row.at_equal_length and at_equal)
        for row, odds, at_equal in zip(rows, plain, equal, strict=True)
    ]
