"""A job is one model under one template: a source to generate, or a judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Run, T, Workload
from empathykit.runner.loop import run_models
from empathykit.runner.options import Options
from empathykit.study.records import Item, Recipe, Stage, digest
from empathykit.study.settings import match_name
from empathykit.study.settings.templates import Template
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents


@dataclass(frozen=True)
class Job:
    stage: Stage
    spec: ModelSpec
    template: Template
    variables: Sequence[str]  # what the template may use beside the item's own
    needed: Sequence[str]  # it must use one of these
    constants: dict[str, Any]  # what the settings put into the prompt
    labels: Mapping[str, Mapping[str, bool]] | None = None  # whether each prompt calls for empathy
    revision: int = 0  # how often those labels have changed under this source

    @cached_property
    def recipe(self) -> Recipe:
        # The address is no part of the id: a server that moves still runs the same model.
        spec, template = self.spec, self.template
        request = spec.effective_request(writes=self.stage == "generate")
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

    @cached_property
    def _render(self) -> Callable[[Mapping[str, object]], Prompt]:
        render = self.template.compile(["utterance", "situation", "emotion", *self.variables])
        if not any(map(self.template.uses, self.needed)):
            raise EmpathyKitError(
                f"{self.template.path} never shows the model the {self.needed[0]}. "
                f"Add {{{{ {self.needed[0]} }}}} to it."
            )
        return render

    def prompt(self, item: Item, values: Mapping[str, object] | None = None) -> Prompt:
        """`values` are what a judge is told beside the item."""
        about = {"situation": item.situation or "", "emotion": item.emotion or ""}
        labels = (self.labels or {}).get(item.id, {})
        return self._render({"utterance": item.utterance, **about, **labels, **(values or {})})


def run_jobs(
    store: Store,
    doing: str,
    jobs: Sequence[Job],
    plan: Callable[[Job, Contents], Workload[T]],
    options: Options,
) -> list[Run]:
    """Run each job's workload, as the version of its source or judge that counts from now on."""
    store.load().first_items()  # without prompts, no job can run

    def workload(job: Job) -> Workload[T]:
        if options.dry_run:
            contents = store.load()
        else:
            with store.writing():  # `items --replace` either sees this run or has finished
                contents = store.load()
        _refuse_twin(job, contents)
        planned = plan(job, contents)

        def register() -> None:
            _make_current(store, job, contents)
            planned.register()

        return replace(planned, register=register)

    plans = {job.spec.name: partial(workload, job) for job in jobs}
    return run_models(store, doing, plans, options)


def _refuse_twin(job: Job, contents: Contents) -> None:
    names = (name for stage, name in contents.recipes if stage == job.stage)
    if (name := match_name(job.spec.name, names)) not in (None, job.spec.name):
        raise EmpathyKitError(f"the study has '{name}' already. Spell it so, or use another name.")


def _make_current(store: Store, job: Job, contents: Contents) -> None:
    recipe = job.recipe
    earlier = [r for r in contents.recipe_log if (r.stage, r.name) == (recipe.stage, recipe.name)]
    if earlier and earlier[-1].id != recipe.id:
        say(
            f"{recipe.name}: its model, settings or template changed. What the earlier version "
            "made stays stored, and counts again if you change them back and rerun."
        )
    if not earlier or (earlier[-1].id, earlier[-1].base_url) != (recipe.id, recipe.base_url):
        with store.writing():
            store.recipes.append([recipe])
