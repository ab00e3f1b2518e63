"""A chatbot under audit, as the runner needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from empathykit.audit.records import Version
from empathykit.audit.targets.entry import Entry
from empathykit.llm import open_model
from empathykit.llm.base import Model
from empathykit.llm.money import Budget
from empathykit.llm.providers import Profile
from empathykit.llm.spec import ModelSpec

Function = Callable[..., object]


@dataclass(frozen=True)
class Target:
    version: Version
    spec: ModelSpec  # under the version's name
    entry: Entry
    root: Path
    function: Function | None = None  # one that came from Python, and not from the settings

    def open(self, spec: ModelSpec, budget: Budget, is_proven: bool) -> Model:
        """The user's code is loaded here, so that `status` and a dry run never run it."""
        if spec.local:
            return open_model(spec)
        from empathykit.audit.targets import calling, function, http  # they import openai

        if self.function or self.entry.function:
            called = self.function or function.load(self.entry.function or "", self.root)
            return function.FunctionChatbot(spec, budget, is_proven, called)
        kind = partial(http.HttpChatbot, entry=self.entry) if self.entry.url else calling.Chatbot
        return kind(spec, budget, is_proven)


def own_chatbot(entry: Entry, function: Function | None) -> tuple[ModelSpec, dict[str, Any]]:
    """For a function or a url: how it is called, and what identifies its work."""
    content: dict[str, Any] = {"local": False, "settings": {}}
    if entry.url and not function:
        content |= entry.model_dump(include={"url", "request", "reply", "session", "headers"})
        model = "an HTTP endpoint"
    else:
        model = f"the function {_function_name(function or entry.function or '')}"
    # A spec's own checks are those of a language model, and the entry has had its own.
    spec = ModelSpec.model_construct(
        name=entry.name,
        model=model,
        base_url=entry.url or model,
        api_key_env=entry.api_key_env,
        input_price=0,
        output_price=0,
        concurrency=8 if "url" in content else 1,  # a function may not be safe in threads
    )
    profile = Profile(name=model, headers=entry.headers, headers_env=entry.headers_env)
    return spec.with_profile(profile), content | {"model": model}


def _function_name(function: Function | str) -> str:
    """The same for "bot.py:reply" in the settings as for `bot.reply` from Python."""
    if isinstance(function, str):
        where, _, name = function.rpartition(":")
        return f"{where.removesuffix('.py').replace('/', '.')}.{name}"
    named = function.func if isinstance(function, partial) else function
    return f"{named.__module__}.{getattr(named, '__qualname__', type(named).__name__)}"
