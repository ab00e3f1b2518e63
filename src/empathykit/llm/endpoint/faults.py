"""What an endpoint's error means: try again, give up on this prompt, or stop the run."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from empathykit.llm.endpoint import quotas
from empathykit.llm.spec import ModelSpec

RESUME = "What is stored is safe; run the command again to do the rest."

_FILTERS = {"content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"}
_NO_MODEL = {"model_not_found", "invalid_model", "DeploymentNotFound", "model_decommissioned"}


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
        return {"message": body} if isinstance(body, str) else {}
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


def cannot_do(status: int, error: Mapping[str, Any], spec: ModelSpec) -> bool:
    """Whether the error says that the model has no schemas or log-probabilities there."""
    if status == 501:  # Not Implemented
        return True
    return status not in (401, 402, 429) and quotas.is_said(spec.profile.cannot_do, error)


def is_bare_not_found(status: int, error: Mapping[str, Any]) -> bool:
    """A router answers 404 when it has no host for the request, as well as for a wrong name."""
    return status == 404 and not _codes(error) & _NO_MODEL


def fatal_fix(
    status: int, error: Mapping[str, Any], headers: Mapping[str, str], spec: ModelSpec, url: str
) -> str | None:
    """What to do about an error that every other call would meet too."""
    if advice := quotas.spent(status, error, headers, spec.profile):
        return advice
    if status == 404 and cannot_do(status, error, spec):
        return "No host has this model with all of its settings. Remove some, or allow more hosts."
    if status == 401:
        if spec.api_key_env:
            return f"Check the key in {spec.api_key_env}."
        return "If it needs a key, name the key's environment variable with --api-key-env."
    is_wrong_name = error.get("param") == "model" and fault_of(status) is Fault.REJECTED
    if status == 404 or _codes(error) & _NO_MODEL or is_wrong_name:
        return (
            f"Check that {url} is the right address (most end in /v1), and "
            f"that it still serves '{spec.model_name}'."
        )
    if 300 <= status < 400:
        return f"{url} redirects, and keys and prompts do not follow. Set base_url to its target."
    return None
