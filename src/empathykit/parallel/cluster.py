"""Work on a Dask cluster that is already running. The kit never starts one."""

import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, TypeVar

from joblib import wrap_non_picklable_objects

from empathykit._version import __version__
from empathykit.errors import EmpathyKitError
from empathykit.progress import say

T = TypeVar("T")

_ADDRESS = re.compile(r"([a-z]+://)?[^\s/]+:\d{1,5}/?")
_AHEAD = 3  # tasks sent for each thread: all at once would copy the data that many times
_AGAIN = "Finished runs are kept, so the same command goes on from there."


class Cluster:
    def __init__(self, address: str) -> None:
        if not _ADDRESS.fullmatch(address):
            raise EmpathyKitError(
                f"'{address}' is not a scheduler's address. Write it as tcp://HOST:PORT, as "
                "`dask scheduler` prints it."
            )
        self._address = address.rstrip("/")
        self._client: Any = None

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def results(self, tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
        """In the order in which they finish. Dask gives a dead worker's tasks to another."""
        client = self._connected()
        from distributed import KilledWorker, as_completed

        def unpacked(data: bytes) -> Any:
            """Nested, and given bytes, so that the scheduler has no need of the kit."""
            return pickle.loads(data)()

        waiting, running = iter(tasks), as_completed(loop=client.loop)
        try:
            for _ in tasks:
                room = _AHEAD * max(sum(client.nthreads().values()), 1) - running.count()
                for task in islice(waiting, max(room, 0)):
                    running.add(client.submit(unpacked, _packed(task), pure=False))
                yield next(running).result()
        except KilledWorker:
            raise EmpathyKitError(
                f"One run killed every worker that tried it. Give them more memory. {_AGAIN}"
            ) from None
        except (CancelledError, OSError):
            raise EmpathyKitError(
                f"The scheduler at {self._address} was lost. Start it again. {_AGAIN}"
            ) from None

    def _connected(self) -> Any:
        if self._client is not None:
            return self._client
        try:
            from distributed import Client
        except ImportError:
            raise EmpathyKitError(
                'A scheduler needs Dask. Install it with: pip install "empathykit[dask]"'
            ) from None
        try:
            self._client = client = Client(self._address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EmpathyKitError(
                f"No Dask scheduler answers at {self._address} ({error}). Check the address, or "
                "leave it out to use this machine."
            ) from None
        if not client.nthreads():
            say(f"Waiting for a worker to join {self._address}...")
            client.wait_for_workers(1)

        def installed() -> str:
            """Nested, so that it travels as code, to a worker that may lack the kit."""
            try:
                from empathykit._version import __version__ as version
            except ImportError:
                return "no empathykit"
            return f"empathykit {version}"

        for worker, found in client.run(installed).items():
            if found != f"empathykit {__version__}":
                raise EmpathyKitError(
                    f"The worker at {worker} has {found}. Install empathykit {__version__} on "
                    "every worker, so that all give the same numbers."
                )
        return client


def _packed(task: object) -> bytes:
    try:
        return pickle.dumps(wrap_non_picklable_objects(task))
    except (TypeError, pickle.PicklingError) as error:
        raise EmpathyKitError(
            f"The work cannot be sent to a cluster ({error}). Let the statistic use the fit alone."
        ) from None
