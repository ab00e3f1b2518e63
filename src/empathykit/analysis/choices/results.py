"""What one evaluator's choices say. A number that the choices cannot support is None."""

from dataclasses import dataclass

from empathykit.stats import JointTest


@dataclass(frozen=True)
class LogOdds:
    """With its test and 95% interval. Without an estimate, `note` says why."""

    estimate: float | None = None
    std_error: float | None = None
    df: float | None = None  # None for the normal distribution
    p_value: float | None = None
    p_adjusted: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    note: str = ""


@dataclass(frozen=True)
class WinRate:
    """The chance of being chosen, over all prompts and raters, with its 95% interval.

    A tie counts as half a win, and each side comes first half of the time.
    """

    estimate: float
    conf_low: float
    conf_high: float


@dataclass(frozen=True)
class Tally:
    wins: int
    ties: int
    losses: int

    @property
    def count(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def share(self) -> float | None:
        """Of wins, with a tie as half of one."""
        return (self.wins + self.ties / 2) / self.count if self.count else None


@dataclass(frozen=True)
class Advantage:
    """`source` over `versus`, with the replies as long as they are. Pooled, "llm" over "human".

    `observed` counts the choices in which the two met. The model also links them through others.
    """

    source: str
    versus: str
    log_odds: LogOdds
    observed: Tally
    win_rate: WinRate | None = None
    at_equal_length: LogOdds | None = None
    win_rate_at_equal_length: WinRate | None = None
    level: str = ""  # in a `Breakdown`


@dataclass(frozen=True)
class Preferences:
    """The main model of people's choices, or of one judge's."""

    baseline: str
    sources: list[Advantage]  # each against the baseline
    pooled: Advantage  # all LLMs against all human sources
    position: LogOdds  # positive favours the first
    first_place: Tally  # the wins are those of the reply that came first
    length: LogOdds  # per unit of (words_first - words_second) / (words_first + words_second + 1)
    formula: str | None
    method: str | None  # "laplace", "ep", or "clustered" for the fit without random effects
    sds: dict[str, float]  # of each random effect, by its term in the formula
    notes: list[str]


@dataclass(frozen=True)
class Change:
    """A source's log odds against the baseline at one level of a column, less those at another."""

    source: str
    level: str
    versus: str
    log_odds: LogOdds
    at_equal_length: LogOdds | None = None


@dataclass(frozen=True)
class Breakdown:
    """The advantages at each level of a column: valence, emotion or condition."""

    column: str
    levels: list[str]
    sources: list[Advantage]  # corrected as one family
    pooled: list[Advantage]
    test: JointTest  # of whether any source's advantage depends on the column
    changes: list[Change]  # for each pair of levels, except of emotions
    formula: str
    notes: list[str]
