"""The `empathykit` command. Each subcommand parses, calls and prints, and imports lazily."""

import atexit
import gc
import os
import sys
from copy import copy
from typing import Annotated

import typer

from empathykit._version import __version__
from empathykit.cli import (
    agreement,
    applicability,
    audit,
    collect,
    fit,
    import_,
    init,
    items,
    people,
    power,
    replicate,
    report,
    runs,
    study,
)
from empathykit.errors import EmpathyKitError
from empathykit.progress import say

# Tracebacks stay plain: the pretty ones can print local variables, and so keys.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="New here? Try `empathykit demo DIR`. In a study, `status` names the next command.",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"empathykit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Human-versus-LLM empathy studies, from prompts to a mixed-model report."""


for _command in (
    *(study.demo, replicate.replicate, init.init, study.status, items.items),
    *(runs.generate, runs.judge, collect.assign, collect.serve, collect.pack),
    *(study.export, import_.import_, people.participants),
    *(people.payments, people.withdraw, report.report, people.release, fit.fit),
    *(power.power, power.preregister, agreement.agreement),
):
    app.command(_command.__name__.rstrip("_"))(_command)
app.add_typer(applicability.app, name="applicability")
app.add_typer(audit.app, name="audit")


def _only(names: list[str]) -> typer.Typer:
    """The app with just this command, if it is one, as typer would build them all to run one."""
    commands = [command for command in app.registered_commands if command.name in names]
    if not commands:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = commands, []
    return narrowed


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search for them is slow
    # Imports and records make many objects that stay, and the collector would keep visiting them.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):  # a redirected stream may not take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _only(sys.argv[1:2])(prog_name="empathykit")
    except EmpathyKitError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str) else ""
        say(
            f"Error: {place}{error.strerror or error}. Check the path, its permissions and the "
            "free space, and run the command again; what was stored is safe."
        )
        sys.exit(1)
