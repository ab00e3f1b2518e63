"""Reads one TOML file into a validated model, and explains what is wrong with it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from empathykit.errors import EmpathyKitError, listing, nearest, suggest
from empathykit.io import files
from empathykit.study.settings.slips import BACKSLASH, Correction, corrections, escaped_paths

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
_API_KEY = re.compile(r"\bsk-|AIza|[A-Za-z0-9]{20}")
_MOST_CORRECTED = 30
_LONGEST_CORRECTED = 2000  # characters in a line


@dataclass(frozen=True)
class _Faults:
    """What is wrong with a text: one error of syntax, or else any number of problems."""

    syntax: str
    line: int  # where parsing stopped; beyond the last line if it did not
    problems: list["ErrorDetails"]

    @property
    def progress(self) -> tuple[int, int]:
        """Higher is better. A table's own rules are left out: they apply once its keys do."""
        count = 0
        for problem in self.problems:
            if not isinstance(problem["input"], dict):
                count += 1
            elif problem["type"].endswith("_type"):  # gpt-4.1 and gpt-4.5 make one table
                count += len(problem["input"]) + 1
        return self.line, -count


def read_settings(path: Path, model: type[Model]) -> Model:
    if not path.exists():
        raise EmpathyKitError(
            f"{path} is missing. `empathykit init` on the study's folder restores missing "
            "files and leaves the others alone."
        )
    text = files.read_text(path)
    if paths := list(escaped_paths(text)):
        messages = [f"{path}, line {at}: {BACKSLASH}{_offer([line])}" for at, line in paths]
        raise EmpathyKitError("\n".join(dict.fromkeys(messages)))
    try:
        return model.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, ValidationError):
        raise EmpathyKitError("\n".join(_messages(path, text, model))) from None
    except RecursionError:
        raise EmpathyKitError(f"{path} has brackets nested too deeply. Remove them.") from None


def _faults(lines: list[str], model: type[BaseModel]) -> _Faults:
    try:
        model.model_validate(tomllib.loads("\n".join(lines)))
    except tomllib.TOMLDecodeError as error:
        stated = re.search(r"at line (\d+), column \d+\)$", str(error))
        return _Faults(str(error), int(stated[1]) if stated else len(lines), [])
    except ValidationError as error:
        return _Faults("", len(lines) + 1, error.errors())
    return _Faults("", len(lines) + 1, [])


def _messages(path: Path, text: str, model: type[BaseModel]) -> list[str]:
    """Corrects a copy line by line, so that a line is offered only if the file accepts it."""
    typed, lines = text.split("\n"), text.split("\n")
    faults = _faults(lines, model)
    corrected: dict[int, str] = {}
    for _ in range(_MOST_CORRECTED):
        for at, cause in _suspects(faults, lines, model):
            if best := _best_corrections(typed[at - 1], at, lines, faults, model):
                start = f"{path}, line {at}: {cause}"
                if faults.syntax or at in corrected:
                    start = f"{path} is not valid TOML on line {at}."
                corrected[at] = f"{start} {best[0].advice}{_offer([c.line for c in best])}"
                lines[at - 1] = best[0].line
                faults = _faults(lines, model)
                break
        else:
            break
    if faults.syntax:
        return [f"{path} is not valid TOML: {_explain_syntax(faults, lines)}"]
    # A misspelt key also shows up as a missing one; the misspelling is the cause.
    unknown = [problem for problem in faults.problems if problem["type"] == "extra_forbidden"]
    messages = []
    for problem in unknown or faults.problems:
        at = _line_of(problem["loc"], lines)
        if not isinstance(problem["input"], dict):
            corrected.pop(at, None)
        messages.append(f"{path}{f', line {at}' if at else ''}: {_explain(problem, model)}")
    return messages if unknown else [*(corrected[at] for at in sorted(corrected)), *messages]


def _suspects(faults: _Faults, lines: list[str], model: type[BaseModel]) -> list[tuple[int, str]]:
    """The lines worth correcting, each with its fault."""
    if faults.syntax:  # a missing bracket or comma is noticed only on the next line
        filled = [
            at for at, line in enumerate(lines[: faults.line], 1) if re.match(r"\s*[^\s#]", line)
        ]
        return [(at, "") for at in reversed(filled[-2:])]
    suspects = []
    for problem in faults.problems[:_MOST_CORRECTED]:
        if problem["type"].endswith("_type") and (at := _line_of(problem["loc"], lines)):
            cause = _explain(problem, model)
            if isinstance(problem["input"], dict) and re.match(r"[^=\[]*\..*=", lines[at - 1]):
                cause = f"the dot makes {_name(problem['loc'])} a table."
            suspects.append((at, cause))
    return suspects


def _best_corrections(
    typed: str, at: int, lines: list[str], faults: _Faults, model: type[BaseModel]
) -> list[Correction]:
    """The first of those that help most, and any that reads the same slip another way."""
    best: list[Correction] = []
    most = faults.progress
    for correction in corrections(typed) if len(typed) <= _LONGEST_CORRECTED else ():
        progress = _faults([*lines[: at - 1], correction.line, *lines[at:]], model).progress
        if progress > most:
            best, most = [correction], progress
        elif best and progress == most and correction.advice == best[0].advice:
            best.append(correction)
    return best


def _offer(lines: list[str]) -> str:
    if any(_API_KEY.search(line) for line in lines):
        return ""
    return " Write:\n    " + "\n  or:\n    ".join(dict.fromkeys(line.strip() for line in lines))


def _explain_syntax(faults: _Faults, lines: list[str]) -> str:
    name = lines[faults.line - 1].partition("=")[0].strip()
    if re.search("overwrite|twice|Duplicate", faults.syntax):
        for at in range(faults.line - 1, 0, -1):
            if lines[at - 1].partition("=")[0].strip() == name:
                return (
                    f"line {faults.line} repeats {name} from line {at}. Delete one of them, or, if "
                    "they belong to two entries of a list, head each with [[double brackets]]."
                )
    return (
        f"{faults.syntax}. Write each setting once, as key = value, and close every bracket and "
        "quotation mark that you open."
    )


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
    kind: Any = model
    for part in location:
        if get_origin(kind) in (list, dict):
            kind = get_args(kind)[-1]
        else:
            kind = kind.model_fields[part].annotation
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
    return list(kind.model_fields)


def _line_of(location: Location, lines: list[str]) -> int:
    """Follows the location down the file, as far as it can be found; 0 if not at all."""
    text, found, name = "\n".join(lines), None, ""
    for part in location:
        if isinstance(part, str):
            name, steps = re.escape(part), 1
        else:  # to a later block; the entries of a list in brackets are on its own line
            steps = part if found and "[[" in found[0] else 0
        key = rf"""({name}|"{name}"|'{name}')[ \t]*"""
        pattern = re.compile(rf"^[ \t]*(\[+ *{key}[\].]|{key}[=.])", re.MULTILINE)
        for _ in range(steps):
            found = pattern.search(text, found.end() if found else 0) or found
    return text.count("\n", 0, found.start()) + 1 if found else 0
