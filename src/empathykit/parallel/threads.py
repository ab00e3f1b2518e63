"""Keep BLAS to one thread, which is faster on small matrices and gives the same digits anywhere."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import RLock
from typing import Any

from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 3000
_TURN = RLock()


@cache
def _controller() -> Any:
    return ThreadpoolController()


def one_thread(largest: int) -> AbstractContextManager[object]:
    """Limit BLAS, unless the side of the `largest` dense matrix is long enough to share out."""
    if largest > _WORTH_THREADS:
        return nullcontext()
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


@contextmanager
def alone() -> Iterator[None]:
    """One BLAS thread whatever the size. That limit is the process's, so threads take turns."""
    with _TURN, one_thread(0):
        yield
