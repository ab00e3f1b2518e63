"""What a researcher can set, file by file."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from empathykit.errors import EmpathyKitError, suggest
from empathykit.llm.spec import ModelSpec
from empathykit.study.settings.factors import Conditions, Sources
from empathykit.study.settings.importing import Import
from empathykit.study.settings.models import JudgeSpec, read_judges, read_models
from empathykit.study.settings.plan import Plan
from empathykit.study.settings.rubric import Rubric, load_rubric
from empathykit.study.settings.section import Section, Text, refuse_repeats
from empathykit.study.settings.slider import SliderKeys
from empathykit.study.settings.toml import read_settings

DESIGN = "study/design.toml"
EMOTIONS = "study/emotions.toml"
INSTRUCTIONS = "study/instructions.md"
CONSENT = "study/consent.md"
SITE_TEXTS = "study/site.toml"
TUTORIAL = "study/tutorial.toml"
PAIR_INSTRUCTIONS = "study/pairs/instructions.md"
PAIR_TUTORIAL = "study/pairs/tutorial.toml"
QUESTIONNAIRE = "study/questionnaire.toml"
MODELS = "generation/models.toml"
JUDGES = "evaluation/judges.toml"
IMPORT = "evaluation/import.toml"
PLAN = "analysis/plan.toml"


class Sample(Section):
    count: int = Field(default=2000, ge=1)
    min_reply_words: int = Field(default=0, ge=0)


class Scale(SliderKeys):
    question: Text = "How empathetic is the reply?"
    labels: list[Text] = Field(default=["Bad", "Okay", "Good"], min_length=2)
    rubric: Text | None = None  # stands in for the two above; read all three as Settings.rubric
    dimensions: list[Text] | None = Field(default=None, min_length=1)
    guess: bool = False  # ask who wrote the reply, after it is rated

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats(self.labels, "List each label once, lowest first")
        if self.dimensions and not self.rubric:
            raise ValueError("`dimensions` chooses among those of a rubric. Name the `rubric` too")
        if self.slider and self.rubric:
            raise ValueError("a rubric has its own scales. Move `slider` into the rubric's file")
        return self

    def as_rubric(self, root: Path) -> Rubric:
        if self.rubric is None:
            slider = self.as_slider()
            if slider and "labels" not in self.model_fields_set:
                return Rubric.of_one(self.question, slider.ends, slider)
            return Rubric.of_one(self.question, self.labels, slider)
        rubric = load_rubric(root, self.rubric, f"{root / DESIGN}, 'rubric'")
        where = f"{root / DESIGN}, 'dimensions'"
        return rubric.only(self.dimensions, where) if self.dimensions else rubric


class Pairs(Section):
    """People and judges choose between two replies to a prompt, in place of rating one."""

    compare: Literal["human", "all"] = "human"  # each LLM with each human source, or any two
    ties: bool = True
    question: Text = "Which reply is more empathetic?"

    @property
    def scale(self) -> tuple[str, ...]:
        """The choices, from the worst for the first reply to the best."""
        return ("second", "tie", "first") if self.ties else ("second", "first")

    def among(self, sources: Sequence[str], humans: Collection[str]) -> list[tuple[str, str]]:
        """The pairs of sources that are compared, each once, a human source first."""
        every = combinations(sorted(sources, key=lambda source: source not in humans), 2)
        return [(a, b) for a, b in every if self.compare == "all" or (a in humans) != (b in humans)]


class Crowd(Section):
    responses_per_rater: int = Field(default=10, ge=1)
    overlap: float = Field(default=0.25, ge=0, le=10)
    attention_checks: int = Field(default=2, ge=0, le=10)
    minutes: float = Field(default=10, gt=0, le=600)
    hourly_pay: float = Field(default=9, ge=0, le=1e9)
    currency: Text = "GBP"
    platform_fee: float = Field(default=0.333, ge=0, le=1)

    @property
    def pay(self) -> float:
        """For one participant."""
        return round(self.hourly_pay * self.minutes / 60, 2)

    def money(self, amount: float) -> str:
        return f"{self.currency} {amount:,.2f}"


class Calls(Section):
    budget: float | None = Field(default=None, ge=0, le=1e12)  # over every command


class Exclusions(Section):
    failed_checks: int = Field(default=1, ge=0)
    faster_than: float = Field(default=0, ge=0, lt=1)
    straight_lining: bool = False
    incomplete: bool = False
    several_sources: bool = False
    keep_timed_out: bool = False


class Design(Section):
    title: Text = "Empathy of people and language models"
    seed: int = Field(default=1, ge=0)
    items: Sample = Field(default_factory=Sample)
    sources: Sources = Field(default_factory=Sources)
    conditions: Conditions = Field(default_factory=Conditions)
    scale: Scale = Field(default_factory=Scale)
    pairs: Pairs | None = None
    crowd: Crowd = Field(default_factory=Crowd)
    calls: Calls = Field(default_factory=Calls)
    exclusions: Exclusions = Field(default_factory=Exclusions)

    @model_validator(mode="before")
    @classmethod
    def _pairs_vary_within(cls, given: Any) -> Any:
        """Whoever chooses between two sources sees both."""
        if "pairs" in given and isinstance(sources := given.get("sources", {}), dict):
            return given | {"sources": {"vary": "within"} | sources}
        return given

    @model_validator(mode="after")
    def _fits_pairs(self) -> Self:
        scale, usual = self.scale, Scale()
        clashes = {
            "`rubric` under [scale]: a choice answers one question": scale.rubric,
            "`slider` under [scale]: a choice is of one reply or the other": scale.slider,
            "`labels` under [scale]: a choice is of one reply or the other": (
                scale.labels != usual.labels
            ),
            "`question` under [scale]: the question about a pair goes under [pairs]": (
                scale.question != usual.question
            ),
            "`guess` under [scale]: a guess is about one reply": scale.guess,
            "[conditions]: the model of choices has no term for them": self.conditions.levels,
            'vary = "between" under [sources]: whoever chooses sees both sources': (
                self.sources.vary == "between"
            ),
            "`repeat_prompts` under [sources]: nobody meets a prompt in two pairs": (
                self.sources.repeat_prompts
            ),
        }
        if self.pairs and (clash := next(filter(clashes.get, clashes), None)):
            raise ValueError(f"[pairs] does not go with {clash}. Take one of the two out")
        return self

    @property
    def noun(self) -> str:
        """What one answer of a rater is called."""
        return "choice" if self.pairs else "rating"

    def as_rubric(self, root: Path) -> Rubric:
        if self.pairs:
            return Rubric.of_one(self.pairs.question, self.pairs.scale)
        return self.scale.as_rubric(root)

    def group(self, source: str, condition: str | None) -> str:
        """Names the people who rate this source under this condition."""
        sources = source if self.sources.vary == "between" else "all sources"
        is_apart = condition and self.conditions.vary == "between"
        return f"{sources} / {condition}" if is_apart else sources

    @property
    def factors(self) -> dict[str, str | bool]:
        """The settings that decide who sees what, less those that are as in the reference study."""
        chosen: dict[str, str | bool] = {
            "sources.vary": self.sources.vary,
            "sources.repeat_prompts": self.sources.repeat_prompts,
            "conditions.vary": self.conditions.vary,
        }
        found = {key: value for key, value in chosen.items() if value not in ("between", False)}
        if self.pairs:
            return {"pairs.compare": self.pairs.compare, "pairs.ties": self.pairs.ties}
        levels = self.conditions.levels.items()
        return found | {f"conditions.levels.{name}.text": level.text for name, level in levels}

    @property
    def fixed_by_rating(self) -> dict[str, str | bool]:
        """The settings that cannot change once a person has rated."""
        return self.factors | ({"sources.plain_text": True} if self.sources.plain_text else {})


class Emotions(Section):
    positive: list[Text] = []
    negative: list[Text] = []
    other: list[Text] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats(self.positive + self.negative + self.other, "List each emotion once")
        return self

    @property
    def valence(self) -> dict[str, str | None]:
        """Every emotion, in lower case, with its valence if it has one."""
        groups = {"positive": self.positive, "negative": self.negative, None: self.other}
        return {name.casefold(): valence for valence, names in groups.items() for name in names}


@dataclass(frozen=True)
class Settings:
    root: Path
    design: Design
    emotions: Emotions
    models: list[ModelSpec]
    judges: list[JudgeSpec]
    importing: Import
    plan: Plan
    rubric: Rubric
    retired_models: tuple[str, ...] = ()  # listed in the file of models, but not among `models`

    @property
    def instructions(self) -> Path:
        """What people and judges are told."""
        return self.root / (PAIR_INSTRUCTIONS if self.design.pairs else INSTRUCTIONS)

    @property
    def tutorial(self) -> Path:
        return self.root / (PAIR_TUTORIAL if self.design.pairs else TUTORIAL)

    @classmethod
    def load(cls, root: Path) -> Self:
        """Every file is checked every time, so a typo shows before the stage it would spoil."""
        if not (root / DESIGN).exists():
            raise EmpathyKitError(
                f"{root.resolve()} is not a study: it has no {DESIGN}. Name the study's folder "
                "with --study DIR, or make one with `empathykit init DIR`."
            )
        design = read_settings(root / DESIGN, Design)
        if design.pairs and not (root / PAIR_INSTRUCTIONS).exists():
            raise EmpathyKitError(
                f"{root / PAIR_INSTRUCTIONS} is missing, and [pairs] needs it. `empathykit init` "
                "on the study's folder adds missing files and leaves the others alone."
            )
        models = read_models(root / MODELS)
        retired = tuple(model.name for model in models if design.sources.is_retired(model.name))
        return cls(
            root,
            design,
            read_settings(root / EMOTIONS, Emotions),
            [model for model in models if model.name not in retired],
            read_judges(root / JUDGES),
            read_settings(root / IMPORT, Import),
            read_settings(root / PLAN, Plan),
            design.as_rubric(root),
            retired,
        )


def match_name(text: str, names: Iterable[str]) -> str | None:
    """The name that `text` spells, whatever its case and spacing."""
    wanted = re.sub(r"\s+", " ", text.strip()).casefold()
    return next((name for name in names if name.casefold() == wanted), None)


def require_name(text: str, names: Iterable[str], problem: str, fix: str = "") -> str:
    """As `match_name`, but an unknown name is an error that offers the nearest."""
    choices = list(names)
    if (name := match_name(text, choices)) is None:
        raise EmpathyKitError(f"{problem} {suggest(text, choices)} {fix}".strip())
    return name
