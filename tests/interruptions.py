"""Stops a command at each of its writes in turn, as a full disk or a kill would."""

import errno
import os
import shutil
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from empathykit import EmpathyKitError, Study

WRITES = ("fsync", "replace", "unlink", "rmdir")
_SETTINGS = ("study", "prompts", "generation", "evaluation", "analysis")


@contextmanager
def before_each_write(action):
    is_busy = False

    def watched(write):
        def call(*args, **options):
            nonlocal is_busy
            if not is_busy:
                is_busy = True
                try:
                    action()
                finally:
                    is_busy = False
            return write(*args, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)  # nothing here cuts the power
        for name in WRITES:
            patch.setattr(os, name, watched(getattr(os, name)))
        yield


def _copy(study, name):
    """The settings are only linked, since no command here writes them and they are most files."""
    copy = study.path.with_name(name)
    shutil.copytree(
        study.path, copy, ignore=lambda at, _: _SETTINGS if at == str(study.path) else ()
    )
    for folder in _SETTINGS:
        (copy / folder).symlink_to(study.path / folder)
    return Study(copy)


def killed(study, command):
    """The study as a kill before each write would leave it. The command ends on `study` itself."""
    copies = []
    with before_each_write(lambda: copies.append(_copy(study, f"killed-{len(copies)}"))):
        command(study)
    return copies


def failed(study, command):
    """A copy of the study for each write, on which the command ran and that write failed."""
    copies = []
    while True:
        failing = len(copies)
        copy, writes = _copy(study, f"failed-{failing}"), count()

        def fail(failing=failing, writes=writes):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with before_each_write(fail), suppress(OSError, EmpathyKitError):
            command(copy)
        if next(writes) <= failing:
            return copies
        copies.append(copy)


def interrupted(study, command):
    copies = [*failed(study, command), *killed(study, command)]
    assert len(copies) >= 4
    return copies
