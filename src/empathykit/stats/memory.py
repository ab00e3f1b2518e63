"""Memory: refuse a computation that cannot fit in it, and reuse what is freed."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from empathykit.errors import EmpathyKitError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED = 16e9  # Where the system does not say, as on Windows.
_ALWAYS_FITS = 50e6


def available() -> float:
    """The bytes that this process may hope to use."""
    if setting := os.environ.get("EMPATHYKIT_MEMORY_GB"):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise EmpathyKitError(
                f"EMPATHYKIT_MEMORY_GB is '{setting}'. Set it to a number, such as 8."
            ) from None
    limits: list[float] = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text(encoding="ascii")))
    with suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return 0.8 * min((limit for limit in limits if limit > 0), default=_ASSUMED)


@cache
def keep_freed() -> None:
    """Have glibc reuse freed arrays, where it would hand them back and fault them in again.

    It keeps twice as much as the largest block that it has freed, which may be up to 32 MB.
    This block is never written to, so it takes no memory.
    """
    np.empty(30 * 2**20, dtype=np.uint8)


def require(size: float, cause: str, fix: str) -> None:
    """Raise unless `size` bytes are to be had."""
    if size > _ALWAYS_FITS and size > (limit := available()):
        raise EmpathyKitError(
            f"This model needs about {size / 1e9:,.1f} GB of memory, and {limit / 1e9:,.1f} GB "
            f"is available: {cause}. {fix} (EMPATHYKIT_MEMORY_GB overrides the limit.)"
        )
