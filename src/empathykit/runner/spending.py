"""The study's budget, which covers every command that has called a model or will call one."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from empathykit.llm.money import Budget, amount
from empathykit.runner.provider_batches import ProviderBatches
from empathykit.runner.screening import HeldReplies
from empathykit.study.records import Record
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal

PAID_JOURNALS = ("responses", "ratings", "labels", "audit-turns", "audit-judgements")


class _Charge(Struct, gc=False):
    cost: float | None = None


class _Paid(Record, frozen=True, kw_only=True):
    call: _Charge | None = None


def spent(store: Store) -> float:
    """The cost of every stored call, of whatever version, and what waiting batches may cost."""
    total = ProviderBatches(store.folder).reserved()
    total += sum(reply.cost or 0 for reply in HeldReplies(store.folder).read().values())
    for name in PAID_JOURNALS:
        records = Journal(store.folder / f"{name}.jsonl", _Paid).read()
        total += sum(record.call.cost or 0 for record in records if record.call)
    return total


def budget_line(store: Store) -> str | None:
    limit = store.design.calls.budget
    if limit is None:
        return None
    return f"The study has spent {amount(spent(store))} of its budget of {amount(limit)}."


@contextmanager
def within_budget(store: Store, budget: Budget, is_paid: bool) -> Iterator[None]:
    """Commands take turns to spend, since two at once would each count on all that is left."""
    limit = store.design.calls.budget
    if limit is None or not is_paid:
        yield
        return
    with store.working_on("spending the study's budget"):
        budget.join_study(limit, spent(store))
        yield
