"""The options of a command that calls models, and the models that they choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from empathykit.errors import EmpathyKitError
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.study.records import Stage
from empathykit.study.settings import JUDGES, MODELS, Settings, match_name, require_name
from empathykit.study.settings.models import JudgeSpec, with_profiles


@dataclass(frozen=True)
class Options:
    """Built once, by the public function that was called. Its docstring says what they mean."""

    model: str | None = None
    base_url: str | Sequence[str] | None = None
    api_key_env: str | None = None
    local: bool = False
    concurrency: int | None = None
    limit: int | None = None
    dry_run: bool = False
    batch: bool = False
    budget: Budget = field(default_factory=Budget)  # shared by all of the command's models


def choose_specs(settings: Settings, stage: Stage, options: Options) -> list[ModelSpec]:
    """Every configured model, one of them by name, or one that is described on the spot."""
    path = settings.root / (MODELS if stage == "generate" else JUDGES)
    other_way = "name one with --model NAME and either --base-url URL or --local"
    configured = {s.name: s for s in (settings.models if stage == "generate" else settings.judges)}
    if options.base_url is not None or options.api_key_env is not None or options.local:
        chosen = [_described(configured, options)]
    elif not configured:
        raise EmpathyKitError(f"{path} lists no model. Add one there, or {other_way}.")
    elif options.model is None:
        chosen = [spec.model_dump() for spec in configured.values()]
    else:
        problem = f"{path} has no '{options.model}'."
        name = require_name(options.model, configured, problem, f"Or {other_way}.")
        chosen = [configured[name].model_dump()]
    changes = {} if options.concurrency is None else {"concurrency": options.concurrency}
    return with_profiles(settings.root, [_spec(stage, values | changes) for values in chosen])


def _described(configured: Mapping[str, ModelSpec], options: Options) -> dict[str, object]:
    """A configured model keeps its settings, and so its work; its key stays with its address."""
    if options.model is None:
        raise EmpathyKitError("--base-url, --api-key-env and --local go with --model NAME.")
    name = match_name(options.model, configured)
    values: dict[str, object] = configured[name].model_dump() if name else {"name": options.model}
    urls = [options.base_url] if isinstance(options.base_url, str) else list(options.base_url or ())
    if options.local or (urls and urls != (configured[name].urls if name else None)):
        values |= {"base_url": urls or None, "local": options.local, "api_key_env": None}
    if options.local:
        values["provider"] = None
    if options.api_key_env:
        values["api_key_env"] = options.api_key_env
    return values


def _spec(stage: Stage, values: Mapping[str, object]) -> ModelSpec:
    try:
        return (ModelSpec if stage == "generate" else JudgeSpec).model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        where = "".join(f"{part}: " for part in problem["loc"])
        raise EmpathyKitError(f"The model cannot be used: {where}{reason}.") from None
