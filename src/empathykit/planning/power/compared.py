"""The sources and conditions that a simulated study has, and which of them is tested."""

from dataclasses import dataclass
from typing import Self

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.evaluation.assignment.pairing import Pairing
from empathykit.planning.power.question import OF_CONDITIONS, Question
from empathykit.study.records import HUMAN
from empathykit.study.settings import DESIGN, MODELS, PLAN, Settings, match_name, require_name
from empathykit.study.store.contents import Contents
from empathykit.study.views.sources import given_sources, sources_to_deal


@dataclass(frozen=True)
class Compared:
    """In a study of conditions on one source, that source is both `baseline` and `tested`."""

    dealing: Counterbalance
    baseline: str
    tested: str  # the one that is added, or else the first LLM
    humans: list[str]

    @classmethod
    def of(cls, settings: Settings, contents: Contents, question: Question) -> Self:
        sources = _sources(settings, contents)
        added = question.add and (match_name(question.add, sources) or question.add)
        if added and added not in sources:
            sources.append(added)
        stored = {r.source for r in contents.responses.values() if r.source_kind == "human"}
        declared = settings.design.sources
        humans = [s for s in sources if s in (HUMAN, *stored) or declared.is_human(s)]
        dealing = Counterbalance.of(settings.design, sources)
        if pairs := settings.design.pairs:
            _require_choices(question)
            dealing = Pairing(tuple(sources), pairs=tuple(pairs.among(sources, humans)))
        _require_factors(question, dealing)
        if len(sources) == 1:
            return cls(dealing, sources[0], sources[0], humans)
        name = settings.plan.baseline
        problem = f"{settings.root / PLAN}: '{name}' is not a source of this study."
        baseline = require_name(name, sources, problem, "Name one as its `baseline`.")
        others = [source for source in sources if source != baseline]
        first_llm = next((source for source in others if source not in humans), others[0])
        return cls(dealing, baseline, added or first_llm, humans)


def _sources(settings: Settings, contents: Contents) -> list[str]:
    if settings.design.sources.vary == "within" and contents.dealt.is_rated:
        return sources_to_deal(contents)
    models = [] if contents.has_conversations else [model.name for model in settings.models]
    return list(dict.fromkeys([*given_sources(settings, contents), *models]))


def _require_choices(question: Question) -> None:
    if question.test not in ("source", "self-favoring"):
        raise EmpathyKitError(
            f"A study of pairs is planned for --test source or self-favoring, not {question.test}."
        )


def _require_factors(question: Question, dealing: Counterbalance) -> None:
    has_conditions = len(dealing.conditions) > 1
    if question.test in OF_CONDITIONS and not has_conditions:
        raise EmpathyKitError(
            f"--test {question.test} needs two conditions. List them under [conditions.levels] "
            f"in {DESIGN}."
        )
    if len(dealing.sources) < (1 if question.test == "condition" else 2):
        other = " For the effect of a condition, give --test condition." if has_conditions else ""
        raise EmpathyKitError(f"A comparison needs two sources. Add a model in {MODELS}.{other}")
    if question.add and dealing.sources_within:
        raise EmpathyKitError(
            "Everyone rates every source, so a new source has no raters of its own. Add it in "
            f"{MODELS}, and leave out --add."
        )
    if question.add and question.test == "condition":
        raise EmpathyKitError("A condition is tested over all sources together. Leave out --add.")
