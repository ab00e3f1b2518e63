"""Checks on the settings that could carry a secret into a stored file."""

import re
from urllib.parse import urlsplit

_SECRET_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)


def plain_address(url: str | None) -> str | None:
    if url is None:
        return None
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a whole address, such as http://127.0.0.1:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError(
            "leave credentials and queries out of the address, which is stored; "
            "name the key's environment variable in api_key_env"
        )
    return url.strip()


def key_variable(name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError(
            "give the name of an environment variable, in capitals, such as OPENAI_API_KEY, "
            "and never the key itself"
        )
    return name


def plain_headers(headers: dict[str, str]) -> dict[str, str]:
    _require_header_names(headers)
    for name, value in headers.items():
        if _SECRET_HEADER.search(name) or value.lower().startswith(("bearer ", "sk-")):
            raise ValueError(
                f"{name} looks like a secret, and this file is shared with the study; put its "
                "value in an environment variable, and name that variable under headers_env"
            )
        if not (value.isascii() and value.isprintable()) or value != value.strip():
            raise ValueError(f"write {name} on one line, in ASCII, with no space at either end")
    return headers


def header_variables(headers: dict[str, str]) -> dict[str, str]:
    _require_header_names(headers)
    for variable in headers.values():
        key_variable(variable)
    return headers


def _require_header_names(headers: dict[str, str]) -> None:
    if not all(re.fullmatch(r"[A-Za-z0-9_-]+", name) for name in headers):
        raise ValueError("a header's name has only letters, digits and hyphens")
