"""What the user asked of one import: the study's saved settings, under the command's options."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from empathykit.errors import EmpathyKitError, nearest, suggest
from empathykit.evaluation.importing.layout.columns import Column, called
from empathykit.evaluation.importing.unsettled import Remedy
from empathykit.io import files
from empathykit.io.tables import Table
from empathykit.io.tables.choices import PAIR_ROLES
from empathykit.io.tables.filters import filters_of
from empathykit.study.settings import DESIGN, IMPORT
from empathykit.study.settings.importing import Columns, Import
from empathykit.study.settings.rubric import Rubric

HEADING = "heading"  # as the rater: each rating column is one person's
FILE = "file"  # or each file is
_ADDED_TO = ("columns", "dimensions")  # other tables are replaced whole

_BESIDE_EACH_OTHER = ("rater", "item", "source", "condition", "guess", "rating", *PAIR_ROLES)

Names = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Request:
    path: Path
    codes: Mapping[str, str] | None = None
    columns: Names = field(default_factory=dict)
    where: Names = field(default_factory=dict)
    source: str | None = None
    design: Path | None = None
    prolific: Path | None = None
    versions: Collection[str] = ()
    missing: Sequence[str] = ()
    skip: Sequence[str] = ()
    condition: str | None = None

    def plus(self, remedy: Remedy, saved: Import) -> "Request":
        """A filter that is given replaces the saved ones, so they are given with it."""
        where = {**(self.where or saved.where), **remedy.where} if remedy.where else self.where
        return replace(
            self,
            columns={**self.columns, **remedy.columns},
            where=where,
            codes=remedy.codes or self.codes,
            missing=[*self.missing, *remedy.missing],
            skip=[*self.skip, *remedy.skip],
            source=remedy.source or self.source,
            condition=remedy.under or self.condition,
        )

    def arguments(self) -> list[str]:
        """As they are typed."""
        codes = ",".join(f"{code}={label}" for code, label in (self.codes or {}).items())
        filters = filters_of(self.where)
        options: dict[str, Iterable[object]] = {
            "--column": [
                f"{role}={name}"
                for role, names in self.columns.items()
                for name in ([names] if isinstance(names, str) else names)
            ],
            "--where": [f"{f.column}{f.comparison}{value}" for f in filters for value in f.values],
            "--codes": [codes],
            "--missing": self.missing,
            "--skip": self.skip,
            "--source": [self.source],
            "--condition": [self.condition],
            "--design": [self.design],
            "--prolific": [self.prolific],
            "--source-version": self.versions,
        }
        words = ["import", str(self.path)]
        for option, values in options.items():
            for value in filter(None, values):
                words += [option, str(value)]
        return words

    def _lists(self, saved: Import) -> dict[str, list[str]]:
        """These are added to the saved ones."""
        lists = {"missing": saved.missing, "skip": saved.skip}
        given = {"missing": self.missing, "skip": self.skip}
        return {key: list(dict.fromkeys([*lists[key], *new])) for key, new in given.items() if new}

    def over(self, saved: Import, rubric: Rubric) -> Import:
        roles = [*Columns.model_fields, *([] if rubric.plain else rubric.scales)]
        for role in self.columns:
            if role not in roles:
                raise EmpathyKitError(f"A column cannot hold '{role}'. {suggest(role, roles)}")
        if rubric.plain and (saved.dimensions or "dimension" in self.columns):
            raise EmpathyKitError(
                f"The study names no rubric, so it has no dimensions. Name one in {DESIGN}, or "
                "choose one question's rows with --where."
            )
        fields = saved.model_dump()
        fields.update(self._lists(saved))
        fields["dimensions"] = {
            rubric.require(name, f"{IMPORT}, [dimensions]").name: columns
            for name, columns in saved.dimensions.items()
        }
        for name, given in self._given().items():
            fields[name] = fields[name] | given if name in _ADDED_TO else given
        try:
            return Import.model_validate(fields)
        except ValidationError as error:
            part = error.errors()[0]["loc"][0]
            raise EmpathyKitError(f"Each entry of `{part}` needs some text as its value.") from None

    def _given(self) -> dict[str, dict[str, object]]:
        roles = {key: v for key, v in self.columns.items() if key in Columns.model_fields}
        dimensions = {key: v for key, v in self.columns.items() if key not in roles}
        tables = {"columns": roles, "dimensions": dimensions, "where": self.where}
        given: dict[str, dict[str, object]] = {
            name: {key: v if isinstance(v, str | int) else list(v) for key, v in table.items()}
            for name, table in tables.items()
            if table
        }
        if self.codes is not None:
            given["codes"] = {str(code): label for code, label in self.codes.items()}
        return given

    def save(self, root: Path, saved: Import) -> None:
        """Write the options for reading into the study, keeping the file's comments."""
        import tomlkit

        document = tomlkit.parse(files.read_text(root / IMPORT))
        document.update(self._lists(saved))
        for name, given in self._given().items():
            table = document.setdefault(name, tomlkit.table())
            if name not in _ADDED_TO:
                for key in list(table):
                    del table[key]
            for key, value in given.items():
                table[key] = value[0] if isinstance(value, list) and len(value) == 1 else value
        files.write_text(root / IMPORT, tomlkit.dumps(document))


@dataclass
class Finder:
    """Finds declared columns. A saved name may be meant for another platform's files."""

    table: Table
    columns: Sequence[Column]
    notes: list[str] = field(default_factory=list)

    def find(self, patterns: Sequence[str], is_saved: bool) -> list[Column]:
        found = []
        for pattern in patterns:
            named = called(pattern, self.columns, self.table)
            if not named and "," in pattern:  # a list, and not a question with a comma in it
                named = self.find(re.split(r"\s*,\s*", pattern), is_saved)
            elif not named:
                is_typo = nearest(pattern, self.table.header, cutoff=0.85)
                if not is_saved or is_typo:
                    raise self.table.absent(pattern, "Name one of those.")
                self.notes.append(f"'{pattern}', in {IMPORT}, is no column here, so was not used.")
            found += named
        return found


def numbered_in_order(declared: dict[str, list[Column]], options: Import) -> None:
    """Lists that the user wrote out side by side are paired in that order."""
    listed = [
        role
        for role in (*_BESIDE_EACH_OTHER, *options.dimensions)
        if len(declared.get(role, ())) > 1 and "*" not in "".join(options.named(role))
    ]
    rated = {"rating", "choice", *options.dimensions}.intersection(listed)
    if rated and len(listed) > len(rated):
        if len({len(declared[role]) for role in listed}) > 1:
            sizes = ", ".join(f"{len(declared[role])} for {role}" for role in listed)
            raise EmpathyKitError(f"The lists of columns differ in length: {sizes}. Pair them all.")
        for role in listed:
            declared[role] = [replace(c, number=at) for at, c in enumerate(declared[role], 1)]
