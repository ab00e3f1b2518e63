"""What sets one provider apart from the next. The profiles are a file that users edit."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, field_validator

from empathykit.llm.addresses import header_variables, key_variable, plain_address, plain_headers

Ending = Literal["whole", "filtered", "aborted", "looped"]

# A gateway passes on other providers' models and words, and a bare address could be anyone's.
# So every model gets these fields from all of the profiles.
_POOLED_LISTS = ("out_of_credit", "passing_limit", "cannot_do")
_POOLED_TABLES = ("spent_quota", "finish_reasons", "ignored_by_model")
# A study's copy of a profile may be older than these fields, and then takes them from the kit's.
_INHERITED = (*_POOLED_LISTS, *_POOLED_TABLES, "ceilings", "shortens_prompts")


def _pattern(text: str) -> str:
    try:
        is_everywhere = re.search(text, "")
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error})") from None
    if is_everywhere:
        raise ValueError("this pattern would match any text; name the words to look for")
    return text


Pattern = Annotated[str, AfterValidator(_pattern)]


class Profile(BaseModel):
    """The defaults describe an endpoint of which nothing is known: the trial call finds out."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, defer_build=True, allow_inf_nan=False
    )

    name: str
    base_url: str | None = None
    hosts: list[str] = []  # others that are this provider's; "*.example.com" takes any subdomain
    api_key_env: str | None = None
    headers: dict[str, str] = {}
    headers_env: dict[str, str] = {}  # header -> the environment variable with its secret value

    rename: dict[str, str] = {}
    ignores: list[str] = []
    refuses: list[str] = []
    ignored_by_model: dict[Pattern, list[str]] = {}
    ignored_while_thinking: list[str] = []
    thinking_off: dict[str, JsonValue] = {}  # the settings under which it does not think
    ceilings: dict[str, float] = {}  # it lowers a setting that is above this, without a word
    extra_body: dict[str, JsonValue] = {}
    sampling_effort: str | None = None  # at other efforts, no sampling and no log-probabilities

    structured: bool = True
    top_logprobs: int = Field(default=5, ge=0, le=100)
    batch: bool = False
    batch_price: float = Field(default=0.5, gt=0, le=1)
    cache_write_price: float = Field(default=1.25, ge=0)  # as a multiple of the input price

    shortens_prompts: bool = False
    finish_reasons: dict[str, Ending] = {}
    out_of_credit: list[Pattern] = []
    spent_quota: dict[Pattern, str] = {}  # -> when it returns, or "" if the error has to say
    passing_limit: list[Pattern] = []  # a rate limit, though it reads like one of those two
    cannot_do: list[Pattern] = []  # said of a request with a schema or log-probabilities

    _address = field_validator("base_url")(plain_address)
    _variable = field_validator("api_key_env")(key_variable)
    _headers = field_validator("headers")(plain_headers)
    _header_variables = field_validator("headers_env")(header_variables)

    def completed_from(self, kits: Sequence["Profile"]) -> Self:
        """With what the kit's profile of the same name knows, where this one is silent."""
        namesake = next((p for p in kits if p.name.lower() == self.name.lower()), self)
        missing = (name for name in _INHERITED if name not in self.model_fields_set)
        return self.model_copy(update={name: getattr(namesake, name) for name in missing})

    def pooled_with(self, others: Sequence["Profile"]) -> Self:
        """Where two profiles speak of the same thing, this one and then the earlier decides."""
        pooled: dict[str, Any] = {name: {} for name in _POOLED_TABLES}
        for name in _POOLED_LISTS:
            pooled[name] = [text for profile in (self, *others) for text in getattr(profile, name)]
        for profile in (self, *others):
            for name in _POOLED_TABLES:
                for key, value in getattr(profile, name).items():
                    pooled[name].setdefault(key, value)
        return self.model_copy(update=pooled)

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

    def thinks(self, request: Mapping[str, Any]) -> bool:
        """Whether these settings leave on the thinking that this provider has by default."""
        return any(request.get(key) != value for key, value in self.thinking_off.items())

    def as_used(self, model: str, request: Mapping[str, Any]) -> dict[str, Any]:
        """The settings as they take effect. Only these are sent, and recorded with a call."""
        ignored = {
            key
            for names, keys in self.ignored_by_model.items()
            if re.search(names, model, re.IGNORECASE)
            for key in keys
        }
        if self.thinks(request):
            ignored.update(self.ignored_while_thinking)
        used = {key: value for key, value in request.items() if key not in ignored}
        for key, most in self.ceilings.items():
            if isinstance(used.get(key), int | float) and used[key] > most:
                used[key] = most
        return used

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
    return Profile(name="the endpoint", batch=True, shortens_prompts=True)
