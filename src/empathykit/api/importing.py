"""`import` takes ratings and applicability labels alike, and tells them apart by the file."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from empathykit.api.companions import COMPANIONS
from empathykit.applicability.annotations.importing import import_labels
from empathykit.evaluation.importing.request import Request
from empathykit.evaluation.importing.stage import Imported, import_ratings
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def import_file(settings: Settings, store: Store, request: Request, preview: bool) -> Imported:
    with _no_collecting(), nullcontext() if preview else store.writing():
        labels = import_labels(settings, store, request, preview)
        return labels or import_ratings(settings, store, request, preview, COMPANIONS)


@contextmanager
def _no_collecting() -> Iterator[None]:
    """Searching millions of rows for cycles again and again makes the cost more than linear."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
