"""Independent pieces of work, shared among the cores or sent to a Dask cluster."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Self, TypeVar

from joblib import Parallel, cpu_count, delayed, wrap_non_picklable_objects

from empathykit.errors import EmpathyKitError
from empathykit.parallel.checkpoint import Checkpoint
from empathykit.parallel.cluster import Cluster
from empathykit.progress import meter

T = TypeVar("T")

MOST_RUNS = 100_000
_MOST_WORKERS = 4  # each holds its own copy of the data
_WORTH_SHARING = 5.0  # seconds of work: starting other processes takes about half of that


def run_all(title: str, tasks: Sequence[Callable[[], T]], share: bool) -> list[T]:
    """The results in order. Starting other processes takes seconds, so `share` only long work."""
    if not tasks:
        return []
    workers = min(cpu_count(), _MOST_WORKERS) if share else 1
    pool = Parallel(workers, return_as="generator", batch_size=1)
    results = []
    with meter(title, len(tasks)) as advance:
        for result in pool(delayed(task)() for task in tasks):
            results.append(result)
            advance(1)
    return results


def check_runs(runs: int, seed: int) -> None:
    if not 2 <= runs <= MOST_RUNS:
        raise EmpathyKitError(
            f"runs is {runs:,}. Give at least 2 and at most {MOST_RUNS:,}; hundreds are usual."
        )
    if seed < 0:
        raise EmpathyKitError(f"seed is {seed}. Give a whole number, 0 or more.")


class Workers:
    """Where numbered runs are made: on `count` local cores (by default all), or at a scheduler.

    A run must depend on its number alone, so that it does not matter who makes it, or how often.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and scheduler is not None:
            raise EmpathyKitError("A cluster has its own workers. Give workers or a scheduler.")
        if count is not None and not 1 <= count <= 1024:
            raise EmpathyKitError(f"workers is {count}. Give a number of processes, 1 to 1,024.")
        self._cluster = None if scheduler is None else Cluster(scheduler)
        self._count = count or cpu_count()
        self._is_sharing = count is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.close()

    def repeat(
        self, title: str, jobs: Sequence[tuple[Callable[[int], T], Checkpoint[T]]], runs: int
    ) -> list[list[T]]:
        """For each job, its runs from 0 in order. Those in its checkpoint are not made again."""
        done = [checkpoint.read() for _, checkpoint in jobs]
        missing = [
            (at, run)
            for at, finished in enumerate(done)
            for run in range(runs)
            if run not in finished
        ]
        if missing:
            kept = len(jobs) * runs - len(missing)
            title += f" ({kept:,} runs were kept)" if kept else ""
            tasks = [partial(jobs[at][0], run) for at, run in missing]
            with meter(title, len(tasks)) as advance:
                for place, result in self._results(tasks):
                    at, run = missing[place]
                    jobs[at][1].add(run, result)
                    done[at][run] = result
                    advance(1)
        return [[finished[run] for run in range(runs)] for finished in done]

    def _results(self, tasks: Sequence[Callable[[], T]]) -> Iterator[tuple[int, T]]:
        """With their places, as they finish. Work stays here until it proves to be long."""
        placed = [partial(_placed, at, task) for at, task in enumerate(tasks)]
        if self._cluster:
            yield from self._cluster.results(placed)
            return
        start, left = time.monotonic(), placed[::-1]
        while left and not (self._is_sharing and self._count > 1 and _can_travel(left[-1])):
            yield left.pop()()
            each = (time.monotonic() - start) / (len(placed) - len(left))
            self._is_sharing = self._is_sharing or each * len(left) > _WORTH_SHARING
        if not left:
            return
        pool = Parallel(self._count, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            yield from pool(delayed(task)() for task in reversed(left))
        except BrokenProcessPool:
            raise EmpathyKitError(
                "A worker process was killed, perhaps for want of memory. Finished runs are kept: "
                "run the command again, with fewer --workers."
            ) from None


def _placed(at: int, task: Callable[[], T]) -> tuple[int, T]:
    from empathykit.parallel.threads import alone  # stats imports this module

    with alone():
        return at, task()


def _can_travel(task: object) -> bool:
    """A user's function may hold something that cannot be copied, such as an open file."""
    try:
        pickle.dumps(wrap_non_picklable_objects(task))
    except (TypeError, pickle.PicklingError):
        return False
    return True
