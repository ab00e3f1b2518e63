"""One kind of call to an endpoint: the body that is sent, and how the answer is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from empathykit.llm.base import NEGLIGIBLE_MASS, NO_MASS, Prompt, Reply
from empathykit.llm.endpoint.completions import read_completion
from empathykit.llm.endpoint.logprobs import label_probabilities
from empathykit.llm.labels import is_whole, read_verdict
from empathykit.llm.providers import Ending
from empathykit.llm.spec import ModelSpec
from empathykit.llm.structured import Schema, label_schema

_ROOM_FOR_JSON = 32  # tokens: llama.cpp spent 25 on an object of one field

_verdict = lru_cache(maxsize=256)(read_verdict)  # without reasons, a judge has few replies


@dataclass(frozen=True)
class Extras:
    """What the kit adds to the user's settings, where the endpoint takes it."""

    structured: bool = False
    top_logprobs: int = 0


@dataclass(frozen=True)
class Form:
    spec: ModelSpec
    labels: Sequence[str] | None
    schema: Schema | None
    extras: Extras
    is_trial: bool = False

    @classmethod
    def of(
        cls,
        spec: ModelSpec,
        labels: Sequence[str] | None = None,
        reasons: bool = False,
        schema: Schema | None = None,
    ) -> Self:
        profile, request = spec.profile, spec.request
        schema = label_schema(labels, reasons) if labels else schema
        has_room = (spec.token_limit or _ROOM_FOR_JSON) >= _ROOM_FOR_JSON
        structured = bool(schema) and profile.structured and "response_format" not in request
        scored = labels and profile.allows_sampling(request) and "logprobs" not in request
        extras = Extras(structured and has_room, profile.top_logprobs if scored else 0)
        return cls(spec, labels, schema, extras)

    def plainer(self) -> Iterator[Self]:
        """The forms of a trial: this call, and then the same with less and less added."""
        structured, top = self.extras.structured, self.extras.top_logprobs
        ladder = (self.extras, Extras(structured, 0), Extras(False, top), Extras())
        return (replace(self, extras=extras, is_trial=True) for extras in dict.fromkeys(ladder))

    @property
    def can_do_with_less(self) -> bool:
        return self.is_trial and self.extras != Extras()

    @cached_property
    def _settings(self) -> dict[str, Any]:
        request = self.spec.used_request()
        if self.extras.structured:
            schema = {"name": "answer", "strict": True, "schema": self.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        if self.extras.top_logprobs:
            request = {"logprobs": True, "top_logprobs": self.extras.top_logprobs} | request
        return request

    def body(self, prompt: Prompt) -> dict[str, Any]:
        settings = self.spec.profile.spelt(self._settings | self._seed(prompt))
        return {"model": self.spec.model_name, "messages": prompt.messages, **settings}

    def added(self, prompt: Prompt) -> dict[str, Any]:
        """What the record should show beside the user's settings."""
        added = self._seed(prompt)
        if self.extras.structured:
            added["response_format"] = "json_schema"
        if self.extras.top_logprobs:
            added["top_logprobs"] = self._settings["top_logprobs"]
        return added

    def _seed(self, prompt: Prompt) -> dict[str, Any]:
        """Under one seed, every repeat would be the first over again."""
        seed = self.spec.seed if "seed" in self._settings else None
        return {"seed": seed + prompt.sample} if seed is not None and prompt.sample else {}


def read_answer(
    body: bytes,
    labels: Sequence[str] | None,
    dimension: str | None = None,
    endings: Mapping[str, Ending] | None = None,
) -> Reply:
    reply, logprobs = read_completion(body, endings or {})
    if reply.failure or not labels:
        return reply
    choice, reason = _verdict(reply.text or "", tuple(labels), dimension)
    if reply.truncated and choice is not None and not is_whole(reply.text or "", labels, choice):
        choice = None
    if choice is None:
        cause = "the token limit cut the reply off before a label" if reply.truncated else None
        return replace(reply, failure=cause or "the reply was not one of the labels")
    shares, mass = (logprobs and label_probabilities(logprobs, labels, choice)) or (None, None)
    if mass is not None and mass < NEGLIGIBLE_MASS:  # a schema can force a label on any model
        return reply.failed(NO_MASS)
    return replace(reply, choice=choice, reason=reason, probabilities=shares, label_mass=mass)
