"""A job is one model under one template: a source to generate, or a judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.judges import prompt as judge_prompt
from empathykit.llm.base import Prompt
from empathykit.llm.spec import LOCAL_DEFAULTS, ModelSpec
from empathykit.study.records import Item, Recipe, Stage, digest
from empathykit.study.settings import JUDGES, MODELS, Settings, match_name, require_name
from empathykit.study.settings.layout import reference
from empathykit.study.settings.models import JudgeSpec, with_profiles
from empathykit.study.settings.templates import Template

SETTINGS_FILE: dict[Stage, str] = {"generate": MODELS, "judge": JUDGES}


@dataclass(frozen=True)
class Job:
    stage: Stage
    spec: ModelSpec
    template: Template
    constants: dict[str, Any]  # what the settings put into the prompt
    labels: Mapping[str, Mapping[str, bool]] | None = None  # whether each prompt calls for empathy
    revision: int = 0  # how often those labels have changed under this source

    @cached_property
    def recipe(self) -> Recipe:
        # The address is no part of the id: a server that moves still runs the same model.
        spec, template = self.spec, self.template
        # Defaults are spelt out, so that changing one in the kit cannot mix two kinds of reply.
        writes_here = spec.local and self.stage == "generate"
        request = (LOCAL_DEFAULTS if writes_here else {}) | spec.request
        content = (spec.model_name, spec.local, request, template.system, template.user)
        return Recipe(
            id=digest(self.stage, spec.name, *content, self.constants)
            + (f"-{self.revision}" if self.revision else ""),
            stage=self.stage,
            name=spec.name,
            model=spec.model_name,
            settings=request,
            template=template.path.stem,
            system=template.system,
            user=template.user,
            constants=self.constants,
            base_url=next(iter(spec.urls), None),
            api_key_env=spec.api_key_env,
        )

    @property
    def judging(self) -> JudgeSpec:
        assert isinstance(self.spec, JudgeSpec)
        return self.spec

    @cached_property
    def _render(self) -> Callable[[Mapping[str, object]], Prompt]:
        variables = ["utterance", "situation", "emotion"]
        own = (
            judge_prompt.VARIABLES
            if self.stage == "judge"
            else ("emotional_reactions", "interpretations")
        )
        render = self.template.compile([*variables, *own])
        needed = ["reply", "conversation"] if self.stage == "judge" else variables[:2]
        if not any(map(self.template.uses, needed)):
            raise EmpathyKitError(
                f"{self.template.path} never shows the model the {needed[0]}. "
                f"Add {{{{ {needed[0]} }}}} to it."
            )
        return render

    def prompt(self, item: Item, values: Mapping[str, object] | None = None) -> Prompt:
        """`values` are what a judge is told beside the item."""
        about = {"situation": item.situation or "", "emotion": item.emotion or ""}
        labels = (self.labels or {}).get(item.id, {})
        return self._render({"utterance": item.utterance, **about, **labels, **(values or {})})


def make_job(settings: Settings, stage: Stage, spec: ModelSpec, conversations: bool = False) -> Job:
    """With `conversations`, a judge's default template shows a whole one."""
    prompts = settings.root / "prompts"
    named_in = f"{settings.root / SETTINGS_FILE[stage]}, 'template' of {spec.name}"
    if stage == "generate":
        template = Template.load(prompts / "generation", spec.template or "empathy", named_in)
        return Job(stage, spec, template, {})

    assert isinstance(spec, JudgeSpec)
    name = spec.template or judge_prompt.default_template(settings, spec, conversations)
    if not spec.template and name.startswith("rubric") and not any(prompts.glob(f"judge/{name}.*")):
        prompts = reference() / "prompts"  # the study is older than this template
    template = Template.load(prompts / "judge", name, named_in)
    return Job(stage, spec, template, judge_prompt.constants_of(settings, spec, template))


def configured_jobs(settings: Settings, stage: Stage, conversations: bool = False) -> list[Job]:
    """No model is asked to generate in a study of whole `conversations`."""
    specs = settings.judges if stage == "judge" else [] if conversations else settings.models
    return [make_job(settings, stage, spec, conversations) for spec in specs]


def choose_jobs(
    settings: Settings,
    stage: Stage,
    model: str | None,
    base_url: str | Sequence[str] | None,
    api_key_env: str | None,
    local: bool,
    concurrency: int | None,
) -> list[Job]:
    specs = choose_specs(settings, stage, model, base_url, api_key_env, local, concurrency)
    return [make_job(settings, stage, spec) for spec in specs]


def choose_specs(
    settings: Settings,
    stage: Stage,
    model: str | None,
    base_url: str | Sequence[str] | None,
    api_key_env: str | None,
    local: bool,
    concurrency: int | None,
) -> list[ModelSpec]:
    """Every configured model, one of them by name, or one that is described on the spot."""
    path = settings.root / SETTINGS_FILE[stage]
    other_way = "name one with --model NAME and either --base-url URL or --local"
    configured = {s.name: s for s in (settings.models if stage == "generate" else settings.judges)}
    if base_url is not None or api_key_env is not None or local:
        if model is None:
            raise EmpathyKitError("--base-url, --api-key-env and --local go with --model NAME.")
        # A configured model keeps its settings, and so its work; its key stays with its address.
        name = match_name(model, configured)
        values = configured[name].model_dump() if name else {"name": model}
        urls = [base_url] if isinstance(base_url, str) else list(base_url or ())
        if local or (urls and urls != (configured[name].urls if name else None)):
            values |= {"base_url": urls or None, "local": local, "api_key_env": None}
            values |= {"provider": None} if local else {}
        specs = [values | ({"api_key_env": api_key_env} if api_key_env else {})]
    else:
        if not configured:
            raise EmpathyKitError(f"{path} lists no model. Add one there, or {other_way}.")
        if model is not None:
            model = require_name(model, configured, f"{path} has no '{model}'.", f"Or {other_way}.")
        specs = [spec.model_dump() for name, spec in configured.items() if model in (None, name)]
    changes = {} if concurrency is None else {"concurrency": concurrency}
    return with_profiles(settings.root, [_spec(stage, values | changes) for values in specs])


def _spec(stage: Stage, values: Mapping[str, object]) -> ModelSpec:
    try:
        return (ModelSpec if stage == "generate" else JudgeSpec).model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        where = "".join(f"{part}: " for part in problem["loc"])
        raise EmpathyKitError(f"The model cannot be used: {where}{reason}.") from None
