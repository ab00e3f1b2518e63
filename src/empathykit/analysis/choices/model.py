"""Fits the Bradley-Terry model to one evaluator's choices, and asks it about pairs of sources."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from empathykit.analysis.choices import design
from empathykit.analysis.choices.design import SCALE, choice_terms, with_columns
from empathykit.analysis.choices.length import Lengths
from empathykit.analysis.choices.results import LogOdds, WinRate
from empathykit.analysis.design import Terms, Unsupported
from empathykit.analysis.models import Models
from empathykit.io.results import finite
from empathykit.stats import Fit, JointTest
from empathykit.stats.arrays import Floats
from empathykit.stats.bradley_terry import BradleyTerry, Meetings, Wald
from empathykit.stats.codes import Codes
from empathykit.stats.latent.estimate import Clusters
from empathykit.study.settings.plan import Method

Pair = tuple[str, str]  # a source, and the one that it is set against
_LARGEST_FOR_LAPLACE = 1.5  # the SD of a prompt's or a response's effect
_INFINITE = "It has no finite estimate, since some of these choices all went one way."
_NO_ERROR = "These choices come out the same on every prompt, so no error can be measured."
_ENTANGLED = (
    "So many raters are linked by shared prompts that their tastes have no random effects. The "
    "errors are clustered by rater instead, and the log odds average over tastes, which brings "
    "them nearer to zero. The win rates mean the same either way."
)
_CLUSTERED = (
    "The choices are too few, or too consistent, for the random effects to be estimated. So the "
    "model has none, and its errors are clustered by prompt and by rater."
)


class Strengths:
    """The sources' strengths, at each level of the column `by`. The baseline is listed first."""

    def __init__(
        self,
        frame: pd.DataFrame,
        sources: list[str],
        humans: Collection[str],
        method: Method,
        by: str | None = None,
    ) -> None:
        self.frame, self.sources, self.by, self._humans = frame, sources, by, humans
        self.levels: list[str] = sorted(frame[by].unique()) if by else [""]
        self.notes: list[str] = []
        self._lengths: Lengths | None = None
        self._no_length = ""
        frame = with_columns(frame.drop(columns="length", errors="ignore"), humans)
        frame["choice"] = pd.Categorical(frame["choice"], SCALE, ordered=True)
        try:
            self._lengths = Lengths(frame, sources, by)
            self._model = self._fitted(frame.assign(length=self._lengths.excess), method)
            self._slope = self._tested(self._model.coefficient("length")).estimate
        except Unsupported as reason:
            self._lengths, self._no_length, self._slope, self.notes = None, str(reason), 0.0, []
            self._model = self._fitted(frame, method)
        self.fit, self.has_length = self._model.fit, self._lengths is not None

    def advantage(
        self, pairs: Sequence[Pair], levels: Sequence[str], equal_length: bool = False
    ) -> tuple[LogOdds, WinRate | None]:
        """The mean over these pairs and levels."""
        table = self._table(pairs, levels)
        meetings, added, unexplained = self._meetings(table, equal_length), 0.0, 0.0
        if not self._model.is_estimable(meetings.advantage):
            return LogOdds(note=self._reason(table)), None
        if self._lengths and not equal_length:
            added = self._slope**2 * self._lengths.variance(table)
            unexplained = self._slope**2 * float(self._lengths.excess.var())
        test = self._model.test(meetings.advantage, added)
        if not test.is_measured:
            return _log_odds(test), None
        rate = self._model.win_rate(meetings, test, unexplained)
        return _log_odds(test), WinRate(*special.expit([rate.estimate, *rate.interval]).tolist())

    def changes(
        self, pair: Pair, levels: Sequence[str], versus: str, equal_length: bool = False
    ) -> Floats:
        """How a pair's log odds at each of these levels differ from those at another."""
        tables = (self._table([pair], [at]) for at in (versus, *levels))
        rows = [self._meetings(table, equal_length).advantage for table in tables]
        return np.asarray(np.array(rows[1:]) - rows[0])

    def log_odds(self, row: Floats) -> LogOdds:
        try:
            return _log_odds(self._tested(row))
        except Unsupported as reason:
            return LogOdds(note=str(reason))

    def position(self) -> LogOdds:
        first, second = self.frame[["first", "second"]].iloc[0]
        found = self.log_odds(self._meetings(self._table([(first, second)], self.levels)).position)
        if found.note == _NO_ERROR:
            return LogOdds(note="The order never changed a choice, so there is nothing to test.")
        return found

    def length(self) -> LogOdds:
        if not self._lengths:
            return LogOdds(note=self._no_length)
        return self.log_odds(self._model.coefficient("length"))

    def joint_test(self, rows: Floats) -> JointTest:
        return self._model.joint_test(rows)

    def _tested(self, row: Floats) -> Wald:
        if not self._model.is_estimable(row):
            raise Unsupported(_INFINITE)
        return self._model.test(row)

    def _table(self, pairs: Sequence[Pair], levels: Sequence[str]) -> pd.DataFrame:
        rows = [(*pair, level) for pair in pairs for level in levels]
        table = pd.DataFrame(rows, columns=["first", "second", self.by or "level"])
        return with_columns(table, self._humans)

    def _meetings(self, table: pd.DataFrame, equal_length: bool = False) -> Meetings:
        length = -self._lengths.usual(table) if self._lengths and equal_length else 0.0
        swapped = table.rename(columns={"first": "second", "second": "first"})
        return self._model.meetings(table.assign(length=length), swapped.assign(length=-length))

    def _reason(self, table: pd.DataFrame) -> str:
        for source, versus, level in table.iloc[:, :3].itertuples(index=False):
            rows = self.frame[self.frame[self.by] == level] if self.by else self.frame
            if reason := design.why_incomparable(rows, source, versus):
                return f"Where the {self.by} is {level}: {reason}" if self.by else reason
        return _INFINITE

    def _fitted(self, frame: pd.DataFrame, method: Method) -> BradleyTerry:
        codes, terms = Codes(frame), choice_terms(frame, self.by)
        raters = codes.count("rater")
        try:
            fit = self._mixed(frame, terms, "ep" if raters == 1 else method)
            if design.is_entangled(frame):
                self.notes.append(_ENTANGLED)
        except Unsupported:
            fit = self._fit(frame, replace(terms, random=()), method)
            self.notes.append(_CLUSTERED)
        sampled = codes.of("rater") if raters > 1 else np.full(len(frame), -1)
        return BradleyTerry(fit, Clusters(codes.of("item"), sampled), codes.count("item"), raters)

    def _mixed(self, frame: pd.DataFrame, terms: Terms, method: Method) -> Fit:
        """Laplace's approximation fails where a response's few choices mostly agree."""
        if terms.random and design.repeats_itself(frame):
            raise Unsupported("The variance of responses is infinite.")
        fit = self._fit(frame, terms, method)
        sds = fit.variances.loc[fit.variances["group"].str.startswith("item"), "sd"]
        if method == "laplace" and (sds**2).sum() > _LARGEST_FOR_LAPLACE**2:
            return self._fit(frame, terms, "ep")
        return fit

    def _fit(self, frame: pd.DataFrame, terms: Terms, method: Method) -> Fit:
        family = "ordinal" if frame["choice"].eq("tie").any() else "binomial"
        return Models({"first": self.sources[0]}, method).fit("choices", terms, frame, family)


def _log_odds(test: Wald) -> LogOdds:
    if not test.is_measured:
        return LogOdds(note=_NO_ERROR)
    p = test.p_value
    return LogOdds(test.estimate, test.std_error, finite(test.df), p, p, *test.interval)
