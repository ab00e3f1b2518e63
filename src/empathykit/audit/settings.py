"""The audit's settings, and the models that they name."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from empathykit.audit import records
from empathykit.audit.instrument import FOLDER
from empathykit.audit.records import RubricKind, model_content
from empathykit.audit.targets.entry import PACE, Entry
from empathykit.audit.targets.target import Function, Target, own_chatbot
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.options import Options, choose_specs
from empathykit.study.settings import JUDGES, MODELS, Settings, match_name, require_name
from empathykit.study.settings.layout import reference, restore
from empathykit.study.settings.models import with_profiles
from empathykit.study.settings.section import Section, Text, refuse_repeats
from empathykit.study.settings.toml import read_settings

AUDIT = "evaluation/audit.toml"


class Plan(Section):
    auditor: Text | None = None
    auditor_template: Text | None = None
    judges: list[Text] = Field(default_factory=list)
    turns: int = Field(default=5, ge=1, le=50)
    runs: int = Field(default=1, ge=1, le=100)
    seed: int = 1
    repeats: int = Field(default=1, ge=1, le=25)
    metrics: Literal["own", "all"] = "own"
    rubrics: list[RubricKind] = Field(default=["standard", "strict"], min_length=1)
    left_out: list[Text] = Field(default_factory=list)  # stored targets, judges or scenarios
    targets: list[Entry] = Field(default_factory=list)
    models: list[ModelSpec] = Field(default_factory=list)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((target.name for target in self.targets), "Give each target its own name")
        refuse_repeats((spec.name for spec in self.models), "Give each model its own name")
        refuse_repeats([*self.judges], "List each judge once")
        refuse_repeats(self.rubrics, "List each rubric once")
        targets = (records.label(entry.name, entry.version) for entry in self.targets)
        listed = {name.casefold() for name in (*self.judges, *targets)}
        if both := [name for name in self.left_out if name.casefold() in listed]:
            raise ValueError(f"'{both[0]}' is both listed and left out; remove it from one place")
        return self


class AuditSettings:
    def __init__(self, root: Path) -> None:
        self.study = Settings.load(root)
        self.path = root / AUDIT
        _bring_up_to_date(root)
        self.plan = read_settings(self.path, Plan)
        self._models = with_profiles(root, self.plan.models, f"{self.path}: ")

    def auditor(self, concurrency: int | None = None) -> ModelSpec:
        if self.plan.auditor is None:
            raise EmpathyKitError(f'{self.path} names no auditor. Add auditor = "NAME" at its top.')
        return self._spec(Options(self.plan.auditor, concurrency=concurrency), "the auditor")

    def targets(
        self, options: Options, version: str | None = None, function: Function | None = None
    ) -> list[Target]:
        """All that are listed, or the chosen one: listed, configured or described on the spot."""
        listed = {entry.name: entry for entry in self.plan.targets}
        if function and (not options.model or _describes_model(options)):
            raise EmpathyKitError('Give a function a name alone: run("my-bot", function=reply).')
        names = self._names(list(listed), options, "target")
        return [self._target(listed.get(name), name, options, version, function) for name in names]

    def _target(
        self,
        listed: Entry | None,
        name: str,
        options: Options,
        version: str | None,
        function: Function | None,
    ) -> Target:
        entry = listed or Entry(name=name)
        if function or entry.function or entry.url:
            if _describes_model(options):
                raise EmpathyKitError(
                    f"{name} is a function or a url, so --base-url, --api-key-env and --local do "
                    f"not apply. Change it in {self.path}."
                )
            spec, content = own_chatbot(entry, function)
        else:
            spec = self._spec(replace(options, model=entry.model or name), "the target")
            name, content = name if listed else spec.name, model_content(spec)
        pace = entry.model_dump(include=set(PACE), exclude_none=True)
        if options.concurrency is not None:
            pace["concurrency"] = options.concurrency
        system = entry.system or ""
        if entry.system_file:
            system = files.read_text(self.study.root / entry.system_file)
        content["system"] = system.strip() or None
        about: dict[str, object] = {"from_python": True} if function else {}
        if version and version != entry.version:
            about["instead_of"] = records.target(name, entry.version, content).id
        made = records.target(name, version or entry.version, content, **about)
        spec = spec.renamed(made.name).model_copy(update=pace)
        return Target(made, spec, entry, self.study.root, function)

    def judges(self, options: Options) -> list[ModelSpec]:
        names = self._names(self.plan.judges, options, "judge")
        return [self._spec(replace(options, model=name), "the judge") for name in names]

    def _names(self, listed: list[str], options: Options, role: str) -> list[str]:
        if options.model is not None and options.model.strip():
            return [match_name(options.model, listed) or options.model.strip()]
        if _describes_model(options):
            raise EmpathyKitError("--base-url, --api-key-env and --local go with --model NAME.")
        if not listed:
            raise EmpathyKitError(
                f"{self.path} lists no {role}. Add one there, or name one with --model NAME."
            )
        return listed

    def _spec(self, options: Options, role: str) -> ModelSpec:
        """Where two files have the name, the audit's own comes first, then that of the role."""
        study, name = self.study, options.model or ""
        others = [*study.models, *study.judges]
        if role == "the judge":
            others = [*study.judges, *study.models]
        known: dict[str, ModelSpec] = {}
        for spec in (*self._models, *others):
            known.setdefault(spec.name.casefold(), spec)
        if not _describes_model(options):
            problem = f"No model is called '{name}' ({role}) in {self.path}, {MODELS} or {JUDGES}."
            fix = f"Or describe it in a [[models]] block of {AUDIT}."
            require_name(name, [spec.name for spec in known.values()], problem, fix)
        # A judge of ratings has settings that are not a model's, and mean nothing here.
        plain = [
            ModelSpec.model_validate(spec.model_dump(include=set(ModelSpec.model_fields)))
            for spec in known.values()
        ]
        return choose_specs(replace(study, models=plain), "generate", options)[0]


def example_targets() -> list[Entry]:
    """Those that a new study lists, which are nobody's chatbot."""
    return read_settings(reference() / AUDIT, Plan).targets


def _describes_model(options: Options) -> bool:
    return bool(options.base_url or options.api_key_env or options.local)


def _bring_up_to_date(root: Path) -> None:
    """A study that was made before the kit had audits gets their files on first use."""
    if (root / AUDIT).exists() and (root / FOLDER).is_dir():
        return
    origin = reference()
    names = [p.relative_to(origin).as_posix() for p in sorted((origin / FOLDER).rglob("*.toml"))]
    restore(root, [*names, AUDIT])
    say(f"Added the audit's files to the study: {AUDIT} and {FOLDER}/.")
