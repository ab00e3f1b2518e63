"""What a program can see of the kit, as tables of names: a place, and the names that are there."""

import inspect
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import typer

import empathykit
from empathykit import Audit, Fit, Study, applicability
from empathykit.cli import app


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def parameters(function):
    """Each as `name: kind = default`. One that can be given by position has its position too."""
    found = []
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.kind is parameter.VAR_POSITIONAL:
            found.append(f"{at}: *")
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            found.append(f"{at}: {parameter.name}{default}")
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            found.append(f"{parameter.name}{default}")
    return [entry for entry in found if entry not in ("self", "0: self")]


def python_names():
    found = {"empathykit": [name for name in empathykit.__all__ if hasattr(empathykit, name)]}
    found["applicability"] = applicability.__all__
    functions = {name: getattr(empathykit, name) for name in ("agreement", "fit", "self_favoring")}
    functions |= {f"applicability.{n}": getattr(applicability, n) for n in applicability.__all__}
    functions |= {"Study": Study, "Audit": Audit}
    for kind in (Study, Audit, Fit):
        found[kind.__name__] = public(kind)
        methods = inspect.getmembers(kind, inspect.isroutine)
        functions |= {f"{kind.__name__}.{n}": method for n, method in methods if n[0] != "_"}
    found |= {f"{name}()": parameters(function) for name, function in functions.items()}
    return found


def commands(command=None, path="empathykit"):
    command = command or typer.main.get_command(app)
    found, position = {path: []}, 0
    for parameter in command.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        if parameter.param_type_name == "argument":
            position += 1
            names = [f"argument {position}"]
        facts = ["flag" if getattr(parameter, "is_flag", False) else "takes a value"]
        if parameter.multiple or parameter.nargs == -1:
            facts.append("repeats")
        if not parameter.required:
            facts.append(f"default {parameter.default}")
        found[path] += names
        found |= {f"{path} {name}": facts for name in names}
    for name, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{path} {name}")
    return found


def shape(**things):
    """The keys, columns and attributes of these results, at every depth, after their kind."""
    found = defaultdict(dict)

    def walk(place, value):
        if isinstance(value, pd.DataFrame):
            parts = dict.fromkeys(["(frame)", *map(str, value.columns)])
        elif isinstance(value, Mapping):
            parts = {"(dict)": None} | {k: part for k, part in value.items() if isinstance(k, str)}
        elif type(value).__module__.startswith("empathykit"):
            parts = {name: getattr(value, name) for name in _attributes(value)}
        elif isinstance(value, Path):
            parts = {"(path)": None}
        elif isinstance(value, str) and place in things:
            parts = {"(text)": None}
        else:
            for part in value if isinstance(value, list | tuple) else ():
                walk(f"{place}[]", part)
            return
        found[place] |= dict.fromkeys(parts)
        for name, part in parts.items():
            walk(f"{place}.{name}", part)

    for name, thing in things.items():
        walk(name, thing)
    return {place: list(names) for place, names in found.items()}


def _attributes(value):
    """Without those that come from pydantic or tuple."""
    foreign = [kind for kind in type(value).__mro__ if not kind.__module__.startswith("empathykit")]
    theirs = {name for kind in foreign for name in vars(kind)}
    return [name for name in public(value) if name not in theirs]


def written(folder):
    """A report's files, the keys of each results.json, and the columns of each table."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.*"))}
    found = {"files": list(paths)}
    for name, path in paths.items():
        if path.name in ("results.json", "datapackage.json"):
            keys = shape(**{name: json.loads(path.read_bytes())})
            found |= {place: names[1:] for place, names in keys.items() if names[1:]}
        elif path.suffix == ".csv":
            found[name] = list(pd.read_csv(path, nrows=0).columns)
    return found


def missing(released, now):
    return [
        f"{place}: {name}"
        for place, names in released.items()
        for name in names
        if name not in now.get(place, ())
    ]
