"""A model's key and secret headers: where they may go, and where they may not."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from empathykit.errors import EmpathyKitError
from empathykit.llm.spec import ModelSpec


class Access:
    def __init__(self, spec: ModelSpec) -> None:
        if lacking := spec.lacks():
            raise EmpathyKitError(
                f"it needs {lacking}. Set that to your key for {urlsplit(spec.urls[0]).hostname}, "
                "or take the model out of the settings."
            )
        self._spec = spec
        self._key = _secret(spec.api_key_env) if spec.api_key_env else ""
        secret_headers = {name: _secret(at) for name, at in spec.profile.headers_env.items()}
        self._headers = spec.profile.headers | secret_headers
        # An error may repeat the token alone, without the "Bearer" before it.
        values = [self._key, *secret_headers.values()]
        secrets = {part for value in values if value for part in (value, value.split()[-1])}
        self.secrets = sorted(secrets, key=len, reverse=True)

    def options(self, url: str) -> dict[str, Any]:
        """For the SDK's client. Left to itself, it sends OpenAI's key and headers to any host."""
        headers: dict[str, Any] = {}
        if self._spec.api_key_env != "OPENAI_API_KEY":
            lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
            names = [line.partition(":")[0].strip() for line in lines if ":" in line]
            headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
            headers = {name: v for name, v in headers.items() if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._key or 'none'}"
        for name, value in self._headers.items():  # in place of any other spelling of the name
            spellings = [other for other in headers if other.lower() == name.lower()]
            headers |= dict.fromkeys(spellings or [name], value)
        return {
            "base_url": url,
            "api_key": self._key or "none",
            "timeout": self._spec.timeout,
            "max_retries": 0,
            "default_headers": headers,
        }

    @property
    def headers(self) -> dict[str, str]:
        """For a request that does not go through the SDK."""
        return ({"Authorization": f"Bearer {self._key}"} if self._key else {}) | self._headers

    def safe(self, message: str) -> str:
        """Providers repeat a rejected key in their error; it must reach no file or log."""
        for secret in self.secrets:
            message = message.replace(secret, "[key]")
        return message[:300]


def _secret(variable: str) -> str:
    value = os.environ[variable].strip()
    if not (value.isascii() and value.isprintable()):
        raise EmpathyKitError(f"{variable} holds characters that no key has. Reset it.")
    return value
