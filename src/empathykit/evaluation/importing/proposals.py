"""Tries the options that a refusal has in mind, so that each command that it prints works."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import redirect_stderr

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.opening import parts_in
from empathykit.evaluation.importing.reading import Reading, read_export
from empathykit.evaluation.importing.request import Request
from empathykit.evaluation.importing.unsettled import Unsettled
from empathykit.io.tables.commands import in_study, proposing
from empathykit.study.settings import Settings
from empathykit.study.store.contents import Contents

_MOST_COMMANDS = 4
_MOST_TRIALS = 40
_MOST_BYTES = 20_000_000  # read in all the trials together


def with_commands(
    error: Unsettled, request: Request, settings: Settings, contents: Contents, preview: bool
) -> EmpathyKitError:
    ending = in_study(settings.root) + (["--preview"] if preview else [])
    commands = [
        (", and ".join(conditions), [*settled.arguments(), *ending])
        for conditions, settled in _working(error, request, settings, contents)
    ]
    return EmpathyKitError(proposing(str(error), commands[:_MOST_COMMANDS]))


def _working(
    error: Unsettled, request: Request, settings: Settings, contents: Contents
) -> Iterator[tuple[list[str], Request]]:
    """A remedy may lead to the next refusal. Those that need the fewest steps are given."""
    size = sum(len(data) for _, data in parts_in(request.path))
    saved, fewest = settings.importing, None
    waiting = deque(([c.condition], request.plus(c, saved)) for c in error.remedies)
    for _ in range(min(_MOST_TRIALS, _MOST_BYTES // max(size, 1))):
        if not waiting:
            return
        conditions, tried = waiting.popleft()
        if fewest and len(conditions) > fewest:
            return
        try:
            with redirect_stderr(io.StringIO()):
                reading = read_export(tried, settings, contents)
        except Unsettled as later:
            waiting += [
                ([*conditions, remedy.condition], tried.plus(remedy, saved))
                for remedy in later.remedies
                if remedy.condition not in conditions
            ]
        except EmpathyKitError:
            continue
        else:
            if _is_plausible(reading):
                fewest = len(conditions)
                yield conditions, tried


def _is_plausible(reading: Reading) -> bool:
    """With the wrong rater or item, the same person seems to rate one response many times."""
    given = [
        (work.participant, each.key, each.dimension, each.condition)
        for work in reading.ratings.works.values()
        for each in work.given
    ]
    return len(set(given)) > 0.75 * len(given)
