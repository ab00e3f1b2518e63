"""One interface over OpenAI-compatible endpoints and local transformers models."""

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Model
from empathykit.llm.money import Budget
from empathykit.llm.spec import LOCAL_EXTRA, ModelSpec, has_local_extra


def require_local_extra(purpose: str) -> None:
    if not has_local_extra():
        raise EmpathyKitError(
            f"{purpose} needs {LOCAL_EXTRA}. Install it from a clone of empathykit with "
            '`pip install ".[local]"`.'
        )


def open_model(spec: ModelSpec, budget: Budget | None = None, proven: bool = False) -> Model:
    """`proven` says that these settings have given results, so a failed trial proves nothing."""
    if spec.local:
        require_local_extra("A local model")
        from empathykit.llm.local.model import LocalModel

        return LocalModel(spec)
    from empathykit.llm.endpoint.client import Endpoint

    return Endpoint(spec, budget or Budget(), proven)
