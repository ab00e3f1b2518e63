"""What sets one provider apart from the next. The profiles are a file that users edit."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from empathykit.llm.addresses import key_variable, plain_address


class Profile(BaseModel):
    """The defaults describe an endpoint of which nothing is known: the trial call finds out."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, defer_build=True, allow_inf_nan=False
    )

    name: str
    base_url: str | None = None
    hosts: list[str] = []  # others that are this provider's; "*.example.com" takes any subdomain
    api_key_env: str | None = None

    rename: dict[str, str] = {}
    ignores: list[str] = []
    refuses: list[str] = []
    extra_body: dict[str, JsonValue] = {}
    sampling_effort: str | None = None  # at other efforts, no sampling and no log-probabilities

    structured: bool = True
    top_logprobs: int = Field(default=5, ge=0, le=100)
    batch: bool = False
    batch_price: float = Field(default=0.5, gt=0, le=1)

    _address = field_validator("base_url")(plain_address)
    _variable = field_validator("api_key_env")(key_variable)

    def owns(self, url: str) -> bool:
        """Whether this provider's key may go to `url`."""
        asked, home = urlsplit(url), urlsplit(self.base_url or "")
        if (asked.scheme, asked.hostname, asked.port) == (home.scheme, home.hostname, home.port):
            return True
        host = asked.hostname or ""
        return asked.scheme == "https" and any(
            host.endswith(other[1:]) if other.startswith("*.") else host == other
            for other in self.hosts
        )

    def allows_sampling(self, request: Mapping[str, Any]) -> bool:
        effort = request.get("reasoning_effort")
        return None in (effort, self.sampling_effort) or effort == self.sampling_effort

    def objection(self, request: Mapping[str, Any]) -> str | None:
        """Why these settings cannot work as they are written, if that is known without a call."""
        for key in request:
            if key in self.ignores:
                return f"{self.name} drops {key} without a word, so it would have no effect"
            if key in self.refuses:
                return f"{self.name} refuses {key}"
            if key in ("temperature", "top_p") and not self.allows_sampling(request):
                return f"{self.name} takes {key} only at reasoning_effort '{self.sampling_effort}'"
        return None

    def spelt(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """The settings under this provider's names for them."""
        body: dict[str, Any] = dict(self.extra_body)
        for key, value in request.items():
            name = self.rename.get(key, key)
            old = body.get(name)
            body[name] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
        return body


@cache
def unknown_provider() -> Profile:
    return Profile(name="the endpoint", batch=True)
