"""What an endpoint's error means: try again, give up on this prompt, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from math import isfinite
from typing import Any

from empathykit.llm.spec import ModelSpec

RESUME = "What is stored is safe; run the command again to do the rest."
FILTERED = "the provider's content filter stopped it"

_BILLING = re.compile(
    r"insufficient_quota|billing_\w+|credit_balance_exhausted|\w+_spend_limit_exceeded"
)
_FILTERS = {"content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"}
_NO_MODEL = {"model_not_found", "invalid_model", "DeploymentNotFound", "model_decommissioned"}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Fault(Enum):
    PASSING = auto()  # another attempt may work
    OVERLOAD = auto()  # and fewer calls at a time would help
    TIMEOUT = auto()  # the same, but the provider may have done the work and billed it
    UNREACHED = auto()  # nothing listens at the address
    REJECTED = auto()  # the same request would fail again


def details(body: Any) -> dict[str, Any]:
    """The error object, however deep the provider puts it."""
    if isinstance(body, list) and body:
        return details(body[0])
    if not isinstance(body, dict):
        return {}
    return details(body["error"]) if isinstance(body.get("error"), dict | list) else body


def _codes(error: Mapping[str, Any]) -> set[str]:
    return {str(error[key]) for key in ("type", "code") if error.get(key)}


def is_filter(status: int, error: Mapping[str, Any]) -> bool:
    about = error.get("metadata")  # OpenRouter's moderation
    is_flagged = status == 403 and isinstance(about, dict) and "flagged_input" in about
    return is_flagged or bool(_codes(error) & _FILTERS)


def fault_of(status: int) -> Fault:
    if status in (429, 503, 529):
        return Fault.OVERLOAD
    return Fault.PASSING if status >= 500 or status in (200, 408, 409) else Fault.REJECTED


def fatal_fix(status: int, error: Mapping[str, Any], spec: ModelSpec, url: str) -> str | None:
    """What to do about an error that every other call would meet too."""
    codes = _codes(error)
    # Anthropic marks an empty account with no code of its own.
    is_broke = "credit balance is too low" in str(error.get("message"))
    if status == 402 or is_broke or any(map(_BILLING.fullmatch, codes)):
        return (
            "The account is out of credit or has reached its spending limit: add credit or raise "
            "the limit with the provider."
        )
    if status == 401:
        if spec.api_key_env:
            return f"Check the key in {spec.api_key_env}."
        return "If it needs a key, name the key's environment variable with --api-key-env."
    if status == 404 or codes & _NO_MODEL or error.get("param") == "model":
        return (
            f"Check that {url} is the right address (most end in /v1), and "
            f"that it still serves '{spec.model_name}'."
        )
    if 300 <= status < 400:
        return f"{url} redirects, and keys and prompts do not follow. Set base_url to its target."
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the endpoint asks to wait, given as a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if isfinite(seconds := float(headers[name]) * unit) and seconds >= 0:
                return seconds
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def quota_wait(headers: Mapping[str, str], tokens: int) -> float:
    """The seconds until there is quota again, if the headers say that it is used up."""
    wait = 0.0
    for kind, needed in (("requests", 1), ("tokens", tokens), ("project-tokens", tokens)):
        left = headers.get(f"x-ratelimit-remaining-{kind}", "")
        if left.isascii() and left.isdigit() and int(left) < needed:  # Azure may say -1
            reset = headers.get(f"x-ratelimit-reset-{kind}", "")
            parts = re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", reset)
            wait = max(wait, sum(float(number) * _SECONDS[unit] for number, unit in parts))
    return wait
