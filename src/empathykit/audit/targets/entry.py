"""A [[targets]] block of the settings."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Self
from urllib.parse import parse_qsl

from pydantic import Field, JsonValue, field_validator, model_validator

from empathykit.errors import suggest
from empathykit.llm.addresses import header_variables, key_variable, plain_address, plain_headers
from empathykit.study.settings.section import Section, Text

SLOT = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_LISTS = {"messages", "history"}
_SLOTS = ("message", *sorted(_LISTS), "session")
_SECRET = re.compile(r"auth|authorization|(.*(api|[_-]))?key|.*(token|secret|password)", re.I)
_OF_HTTP = ("request", "reply", "session", "start_url", "api_key_env", "headers", "headers_env")
PACE = ("concurrency", "timeout", "requests_per_minute")


class Entry(Section):
    name: Text
    version: Text | None = None
    system: str | None = None
    system_file: Text | None = None

    model: Text | None = None
    function: Text | None = None
    url: Text | None = None

    request: dict[str, JsonValue] = Field(default={"messages": "{{messages}}"})
    reply: Text | None = None  # where the answer has it, unless the answer is plain text
    session: Text | None = None  # where the answer has its id, if the server chooses that
    start_url: Text | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    headers_env: dict[str, str] = Field(default_factory=dict)

    concurrency: int | None = Field(default=None, ge=1, le=512)
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    requests_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    _key = field_validator("api_key_env")(key_variable)
    _headers = field_validator("headers")(plain_headers)
    _header_variables = field_validator("headers_env")(header_variables)

    @field_validator("version", mode="before")
    @classmethod
    def _as_text(cls, given: object) -> object:
        return str(given) if isinstance(given, int | date) else given

    @field_validator("function")
    @classmethod
    def _file_and_name(cls, function: str) -> str:
        if not re.fullmatch(r".+:\w+(\.\w+)*", function):
            raise ValueError('name the file or module and the function, as in "bot.py:reply"')
        return function

    @field_validator("url", "start_url")
    @classmethod
    def _address(cls, url: str) -> str:
        address, _, query = url.partition("?")
        plain_address(address)
        _refuse_secrets(dict(parse_qsl(query)))
        return url

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.system and self.system_file:
            raise ValueError("give either system or system_file, and not both")
        if sum(map(bool, (self.model, self.function, self.url))) > 1:
            raise ValueError("give one of model, function and url")
        if self.url:
            self._check_request()
        elif unused := [key for key in _OF_HTTP if key in self.model_fields_set]:
            raise ValueError(f"{unused[0]} goes with a url; a model's keys go in [[models]]")
        return self

    def _check_request(self) -> None:
        _refuse_secrets(self.request)
        if unknown := self.slots.difference(_SLOTS):
            name = min(unknown)
            raise ValueError(f"nothing fills {{{{{name}}}}}. {suggest(name, _SLOTS)}".rstrip("."))
        if not self.slots & {"message", "messages"}:
            raise ValueError('the request needs "{{message}}" or "{{messages}}"')
        for _, text in _texts(self.request):
            if _LISTS.intersection(SLOT.findall(text)) and not SLOT.fullmatch(text):
                raise ValueError("{{messages}} and {{history}} are lists; put no text around them")
        if set(SLOT.findall(" ".join([self.url or "", *self.headers.values()]))) - {"session"}:
            raise ValueError("only {{session}} can stand in the url or in a header")
        if self.session and "session" not in self.slots:
            raise ValueError("the session's id is never sent back; put {{session}} in the request")
        if self.start_url and not self.session:
            raise ValueError("with a start_url, give session: where its answer has the id")
        if (self.system or self.system_file) and not self.sends_history:
            raise ValueError("a system prompt is sent only in {{messages}} or {{history}}")

    @property
    def slots(self) -> set[str]:
        texts = _texts([self.url, self.request, dict(self.headers)])
        return {name for _, text in texts for name in SLOT.findall(text)}

    @property
    def sends_history(self) -> bool:
        return bool(self.slots & _LISTS)


def _texts(value: JsonValue, key: str = "") -> Iterator[tuple[str, str]]:
    """Every text in a request, with the key that it is under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _texts(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, key)


def _refuse_secrets(fields: JsonValue) -> None:
    for key, text in _texts(fields):
        if _SECRET.fullmatch(key) and not SLOT.search(text):
            raise ValueError(
                f"{key} looks like a secret, and this setting is stored; send it in a header with "
                "api_key_env or headers_env, or call the endpoint from a function"
            )
