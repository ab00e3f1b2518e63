"""A model's key: where it may go, and where it may not."""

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
        self._key = os.environ[spec.api_key_env].strip() if spec.api_key_env else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise EmpathyKitError(f"{spec.api_key_env} holds characters that no key has. Reset it.")

    def options(self, url: str) -> dict[str, Any]:
        """For the SDK's client. Left to itself, it sends OpenAI's key and headers to any host."""
        headers: dict[str, Any] = {}
        if self._spec.api_key_env != "OPENAI_API_KEY":
            lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
            names = [line.partition(":")[0].strip() for line in lines if ":" in line]
            headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
            headers = {name: v for name, v in headers.items() if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._key or 'none'}"
        return {
            "base_url": url,
            "api_key": self._key or "none",
            "timeout": self._spec.timeout,
            "max_retries": 0,
            "default_headers": headers,
        }

    def safe(self, message: str) -> str:
        """Providers repeat a rejected key in their error; it must reach no file or log."""
        return (message.replace(self._key, "[key]") if self._key else message)[:300]
