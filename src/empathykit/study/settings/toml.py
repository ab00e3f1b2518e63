"""Reads one TOML file into a validated model, and explains what is wrong with it."""

import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from empathykit.errors import EmpathyKitError, listing, nearest, suggest
from empathykit.io import files

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[int | str, ...]

_KINDS = {
    "int_type": "a whole number, without quotation marks",
    "float_type": "a number, without quotation marks",
    "bool_type": "true or false, without quotation marks",
    "string_type": "text in quotation marks",
    "list_type": 'a list, such as ["a", "b"], or blocks headed with [[double brackets]]',
    "model_type": "a table, headed with [brackets]",
    "dict_type": "a table, such as { key = 1 }",
}


def read_settings(path: Path, model: type[Model]) -> Model:
    if not path.exists():
        raise EmpathyKitError(
            f"{path} is missing. `empathykit init` on the study's folder restores missing "
            "files and leaves the others alone."
        )
    text = files.read_text(path)
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise EmpathyKitError(
            f"{path} is not valid TOML: {error}. Write each setting once, as key = value, "
            'with text between straight quotation marks ("like this").'
        ) from None
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        problems = error.errors()
        unknown = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        lines = [
            f"{path}{_line_of(problem['loc'], text)}: {_explain(problem, model)}"
            for problem in unknown or problems
        ]
        raise EmpathyKitError("\n".join(lines)) from None


def _explain(problem: "ErrorDetails", model: type[BaseModel]) -> str:
    """Values are not repeated, since one may be a key that was pasted into the wrong place."""
    location, kind = problem["loc"], problem["type"]
    key = _name(location)
    if kind == "extra_forbidden":
        valid = _keys_at(model, location[:-1])
        match = nearest(str(location[-1]), valid)
        hint = f"Did you mean '{match}'?" if match else f"Valid here: {listing(valid, 20)}."
        return f"unknown key {key}. {hint}"
    if kind == "missing":
        return f"the key {key} is missing. Add it."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        return f"{key} has an unknown value. {suggest(str(problem['input']), choices)}"
    if kind in _KINDS:
        return f"{key} must be {_KINDS[kind]}."
    reason = str(problem["ctx"]["error"]) if kind == "value_error" else problem["msg"].lower()
    return f"{key}: {reason}." if location else f"{reason}."


def _name(location: Location) -> str:
    for at, part in enumerate(location):
        if isinstance(part, int):
            entry = f"entry {part + 1} of {_name(location[:at])}"
            return f"{_name(location[at + 1 :])} in {entry}" if location[at + 1 :] else entry
    return "'" + ".".join(map(str, location)) + "'"


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    for part in location:
        if isinstance(part, str):
            annotation = model.model_fields[part].annotation
            model = (get_args(annotation) or (annotation,))[0]
    return list(model.model_fields)


def _line_of(location: Location, text: str) -> str:
    """Follows the location down the file, as far as it can be found."""
    found, name = None, ""
    for part in location:
        if isinstance(part, str):
            name = re.escape(part)
        pattern = re.compile(rf"^[ \t]*(\[+ *{name} *[\].]|{name}[ \t]*=)", re.MULTILINE)
        for _ in range(part if isinstance(part, int) else 1):
            found = pattern.search(text, found.end() if found else 0) or found
    return ", line " + str(text.count("\n", 0, found.start()) + 1) if found else ""
