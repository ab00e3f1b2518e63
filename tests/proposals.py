"""Runs a command, and the commands that its refusal proposes."""

import shlex

from typer.testing import CliRunner

from empathykit import EmpathyKitError
from empathykit.cli import app


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def proposed(*arguments):
    """The refusal, and the arguments of each command in it."""
    try:
        done = run(*arguments)
    except EmpathyKitError as error:
        lines = [line for line in str(error).splitlines() if line.startswith("  empathykit ")]
        return str(error), [shlex.split(line)[1:] for line in lines]
    raise AssertionError(f"It was not refused: {done.output}")
