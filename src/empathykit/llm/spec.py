"""How a model is described in the settings."""

import os
from importlib.util import find_spec
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from empathykit.llm.addresses import key_variable, plain_address
from empathykit.llm.providers import Profile, unknown_provider

LOCAL_EXTRA = "the [local] extra (torch and transformers)"
LOCAL_DEFAULTS = {"max_tokens": 160, "temperature": 0.0}  # room for the templates' 97 words

_REQUEST_KEYS = {
    *("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens", "reasoning_effort")
}
_ENDPOINT_ONLY = (
    *("api_key_env", "max_completion_tokens", "extra_body"),
    *("requests_per_minute", "tokens_per_minute", "input_price", "output_price"),
)


def has_local_extra() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


class ModelSpec(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, defer_build=True, allow_inf_nan=False
    )

    name: str
    model: str | None = None
    template: str | None = None

    provider: str | None = None
    base_url: str | list[str] | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=8, ge=1, le=512)
    timeout: float = Field(default=120, gt=0)  # one attempt, from first byte to last
    deadline: float = Field(default=600, gt=0)  # one call, with its retries and waits
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    input_price: float | None = Field(default=None, ge=0)  # for a million tokens
    output_price: float | None = Field(default=None, ge=0)

    local: bool = False
    batch_size: int | None = Field(default=None, ge=1)  # if unset, sized to the device
    device: Literal["cuda", "mps", "cpu"] | None = None  # if unset, the first that is here

    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None
    extra_body: dict[str, JsonValue] = {}

    _profile: Profile | None = None

    _variable = field_validator("api_key_env")(key_variable)

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        name = " ".join(name.split())
        if name.casefold() in ("", "human", "simulated"):
            raise ValueError("give a name; 'human' and 'simulated' are kept for people")
        return name

    @field_validator("base_url", mode="plain")
    @classmethod
    def _addresses(cls, given: object) -> object:
        if given is None or isinstance(given, str):
            return plain_address(given)
        if not (isinstance(given, list) and given and all(isinstance(url, str) for url in given)):
            raise ValueError("write an address in quotation marks, or a list of them")
        urls = list(dict.fromkeys(map(plain_address, given)))
        return urls if len(urls) > 1 else urls[0]

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.local == bool(self.base_url or self.provider):
            raise ValueError(
                "give either a base_url or local = true, and only one of them; "
                "a provider can stand in for the base_url"
            )
        if self.local and (unused := [key for key in _ENDPOINT_ONLY if getattr(self, key)]):
            raise ValueError(f"a local model takes no {unused[0]}; remove it")
        if taken := {"model", "messages", "stream", "n"} & self.extra_body.keys():
            raise ValueError(f"the kit sets '{min(taken)}' itself; remove it from extra_body")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, each for a million tokens")
        if self.max_tokens and self.max_completion_tokens:
            raise ValueError("max_tokens and max_completion_tokens are one limit; keep one of them")
        return self

    def served_by(self, profile: Profile) -> Self:
        """With the profile's address, and its key if every address is that provider's own."""
        urls = self.urls or [profile.base_url or ""]
        key = profile.api_key_env if all(map(profile.owns, urls)) else None
        filled = {
            "base_url": self.base_url or urls[0],
            "api_key_env": self.api_key_env or key,
        }
        return self.model_copy(update=filled).with_profile(profile)

    def with_profile(self, profile: Profile) -> Self:
        spec = self.model_copy()
        spec._profile = profile
        return spec

    def renamed(self, name: str) -> Self:
        """The same model, under another name in the study."""
        return self.model_copy(update={"name": name, "model": self.model_name})

    @property
    def profile(self) -> Profile:
        return self._profile or unknown_provider()

    @property
    def urls(self) -> list[str]:
        return [self.base_url] if isinstance(self.base_url, str) else self.base_url or []

    @property
    def model_name(self) -> str:
        return self.model or self.name

    @property
    def request(self) -> dict[str, Any]:
        """The settings that shape a reply and were set. Content ids hash these and no others."""
        return self.model_dump(include=_REQUEST_KEYS, exclude_none=True) | self.extra_body

    def effective_request(self, writes: bool) -> dict[str, Any]:
        """With a local writer's defaults spelt out, so that changing one cannot mix two kinds."""
        return (LOCAL_DEFAULTS if self.local and writes else {}) | self.request

    def used_request(self, writes: bool = False) -> dict[str, Any]:
        """Those settings, less any that are known to have no effect."""
        request = self.effective_request(writes)
        if not self.local:
            return self.profile.as_used(self.model_name, request)
        if not writes:  # a judge is read from its probabilities, with its thinking turned off
            return {"reasoning_effort": "none"} if self.reasoning_effort == "none" else {}
        unused = () if self.temperature else ("top_p", "seed")
        return {key: value for key, value in request.items() if key not in unused}

    def unused_settings(self, writes: bool) -> list[str]:
        """A warning for each setting that will not take effect as it is written."""
        used, warnings = self.used_request(writes), []
        who = self.model_name
        if self.local:
            who = "without a temperature, a local model" if writes else "a local judge"
        elif self.profile.thinks(self.request):
            who = f"while it thinks, {who}"
        for key, value in self.request.items():
            if key not in used:
                warnings.append(
                    f"Warning: {self.name}: {who} ignores {key}, so it is not used or recorded."
                )
            elif used[key] != value:
                warnings.append(
                    f"Warning: {self.name}: {self.profile.name} lowers {key} from {value:g} to "
                    f"{used[key]:g}, so {used[key]:g} is sent and recorded."
                )
        return warnings

    @property
    def is_free(self) -> bool:
        return self.local or self.input_price == self.output_price == 0

    @property
    def has_batches(self) -> bool:
        return not self.local and self.profile.batch

    @property
    def token_limit(self) -> int | None:
        return self.max_tokens or self.max_completion_tokens

    def lacks(self) -> str | None:
        """What this machine is without, if the model cannot be run here."""
        if self.local:
            return None if has_local_extra() else LOCAL_EXTRA
        for variable in (self.api_key_env, *self.profile.headers_env.values()):
            if variable and not os.environ.get(variable, "").strip():
                return f"the environment variable {variable}"
        return None
