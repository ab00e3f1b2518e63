"""The analysis plan."""

from math import fsum, isclose
from typing import Literal, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from empathykit.io.tables.cells import fold
from empathykit.study.settings.section import Section, Text, refuse_repeats

Correction = Literal["holm", "bh", "none"]
Method = Literal["laplace", "ep"]
Unit = Literal["points", "log odds"]

# Those that are in every power run's id and every preregistration: see `stable_dump`.
PLAN_FIELDS = (
    "baseline",
    "contrasts",
    "correction",
    "emotion_correction",
    "own_models",
    "families",
)
MOST_COLUMNS = 10
_PAIR = 'Write each contrast as two different sources or groups: [["a", "b"]]'
_DESIGN_COLUMNS = (
    "rater item source rating dimension condition guess raterkind sourcekind excluded simulated "
    "higherisbetter"
)
DESCRIPTIVE = ("words", "teq", "emotion", "valence", "refusal", "truncated")


class Margin(Section):
    """The largest difference, either way, that still counts as equivalence."""

    margin: FiniteFloat = Field(gt=0)
    unit: Unit
    dimensions: list[Text] | None = Field(default=None, min_length=1)  # by default, all


class PlannedTotal(Section):
    """As a rubric's total, with what a bare table cannot say of its dimensions."""

    name: Text
    of: list[Text] = Field(min_length=2)
    combine: Literal["mean", "sum"] = "mean"
    reverse: list[Text] = []
    scale: list[FiniteFloat] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        refuse_repeats(map(fold, self.of), "List each dimension once")
        if strays := [name for name in self.reverse if fold(name) not in map(fold, self.of)]:
            raise ValueError(f"'{strays[0]}' is in `reverse`, so list it in `of` too")
        if self.scale is not None and (len(self.scale) != 2 or self.scale[0] >= self.scale[1]):
            raise ValueError("`scale` is its two ends, the lower first, as in scale = [1, 7]")
        return self


class Plan(Section):
    baseline: Text = "human"
    contrasts: list[list[Text]] | None = None  # by default, every pair of sources
    correction: Correction = "holm"
    emotion_correction: Correction = "bh"
    own_models: dict[Text, list[Text]] = {}
    families: dict[Text, list[Text]] = {}
    method: Method = "laplace"
    groups: dict[Text, list[Text]] = {}
    weights: dict[Text, dict[Text, FiniteFloat]] = Field(default={}, max_length=30)
    equivalence: Margin | None = None
    moderators: list[Text] = Field(default=[], max_length=MOST_COLUMNS)
    covariates: list[Text] = Field(default=[], max_length=MOST_COLUMNS)
    totals: list[PlannedTotal] = Field(default=[], max_length=30)

    @property
    def columns(self) -> list[str]:
        """Those that the ratings table must carry for this plan."""
        return list(dict.fromkeys([*self.moderators, *self.covariates]))

    @field_validator("contrasts", mode="before")
    @classmethod
    def _of_names(cls, pairs: object) -> object:
        for pair in pairs if isinstance(pairs, list) else [pairs] if pairs else []:
            sides = pair if isinstance(pair, list) else [pair]
            if any(isinstance(side, list | dict | int | float) for side in sides):
                raise ValueError(
                    f"{_PAIR}. Name a set of sources under [groups], as in llms = "
                    '["a", "b"]. Put a weighted contrast under [weights], as in '
                    '"model by style" = { a = 1, b = -1, c = -1, d = 1 }'
                )
        return pairs

    @field_validator("contrasts")
    @classmethod
    def _pairs(cls, pairs: list[list[str]] | None) -> list[list[str]] | None:
        for pair in pairs or []:
            if len(pair) != 2 or pair[0].casefold() == pair[1].casefold():
                raise ValueError(f"{_PAIR}. One of more sources goes under [weights]")
        refuse_repeats((" and ".join(sorted(pair)) for pair in pairs or []), "Keep one")
        return pairs

    @field_validator("families")
    @classmethod
    def _apart(cls, families: dict[str, list[str]]) -> dict[str, list[str]]:
        members = (name for names in families.values() for name in names)
        refuse_repeats(members, "A model belongs to one family")
        return families

    @field_validator("groups")
    @classmethod
    def _filled(cls, groups: dict[str, list[str]]) -> dict[str, list[str]]:
        refuse_repeats(groups, "Give each group a name of its own")
        for name, members in groups.items():
            if not members:
                raise ValueError(f"the group '{name}' is empty. List its sources")
            refuse_repeats(members, f"List each source of '{name}' once")
        return groups

    @field_validator("weights", mode="before")
    @classmethod
    def _named(cls, contrasts: object) -> object:
        entries = contrasts.values() if isinstance(contrasts, dict) else [None]
        if not all(isinstance(weights, dict) for weights in entries):
            raise ValueError(
                "under [weights], give each contrast a name and each source its weight, as in "
                '"model by style" = { a = 1, b = -1, c = -1, d = 1 }'
            )
        return contrasts

    @field_validator("weights")
    @classmethod
    def _balanced(cls, contrasts: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        for name, weights in contrasts.items():
            refuse_repeats(weights, f"Give it one weight in '{name}'")
            if not any(weights.values()):
                raise ValueError(f"'{name}' has no weights but 0. Give it some")
            if not isclose(total := fsum(weights.values()), 0, abs_tol=1e-9):
                raise ValueError(
                    f"the weights of '{name}' add up to {total:.3g}, and a contrast's add up to 0. "
                    "For a mean of several sources, give one weight to a group under [groups]"
                )
        return contrasts

    @field_validator("equivalence", mode="before")
    @classmethod
    def _with_unit(cls, given: object) -> object:
        if isinstance(given, int | float | list) or (
            isinstance(given, dict) and "unit" not in given
        ):
            raise ValueError(
                "a margin needs its unit. Under [equivalence], write margin = 0.3, and unit = "
                '"points" (of the scale) or "log odds"'
            )
        return given

    @field_validator("moderators", "covariates")
    @classmethod
    def _beside_the_design(cls, columns: list[str]) -> list[str]:
        refuse_repeats(map(fold, columns), "List each column once")
        for column in columns:
            if fold(column) in _DESIGN_COLUMNS.split():
                raise ValueError(
                    f"'{column}' is part of the design, which the report analyses already. Name a "
                    "column that describes the raters or the items"
                )
        return [fold(name) if fold(name) in DESCRIPTIVE else name for name in columns]

    @field_validator("totals")
    @classmethod
    def _distinct(cls, totals: list[PlannedTotal]) -> list[PlannedTotal]:
        refuse_repeats((fold(total.name) for total in totals), "Give each total a name of its own")
        return totals
