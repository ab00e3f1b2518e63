"""Which column of a table of texts has which role, for `items --from` and `generate --from`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.io.tables import Table
from empathykit.io.tables.commands import proposing
from empathykit.io.tables.filters import Where, filtered, filters_of
from empathykit.io.tables.headings import words_in
from empathykit.progress import say

_ANSWER = {"answer", "answers", "response", "responses", "reply", "replies", "output", "completion"}
_SAMPLE = 200  # rows


@dataclass(frozen=True)
class TableOptions:
    arguments: Sequence[str] = ()  # the command as typed, without the two options below
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> heading
    where: Where = field(default_factory=dict)

    def command(self, further: Mapping[str, str]) -> list[str]:
        words = list(self.arguments)
        for role, title in {**self.columns, **further}.items():
            words += ["--column", f"{role}={title}"]
        for each in filters_of(self.where):
            for value in each.values:
                words += ["--where", f"{each.column}{each.comparison}{value}"]
        return words


class Roles:
    """A role goes to the column that the user names, or else to one with a usual name."""

    def __init__(
        self, table: Table, names: Mapping[str, Sequence[str]], options: TableOptions
    ) -> None:
        self.table, self._dropped = filtered(table, options.where)
        self._names, self._options = names, options
        self.declared: dict[str, int] = {}
        self.lacking: set[str] = set()  # the user says that no column has these
        for role, title in options.columns.items():
            if role not in names:
                raise EmpathyKitError(f"A column cannot hold '{role}'. {suggest(role, names)}")
            if (role, title) == ("reply", "none") and table.find([title]) is None:
                self.lacking.add(role)
            else:
                self.declared[role] = table.require([title], "Name one of those.")
        self.taken: dict[str, int] = {}

    def named(self, role: str) -> list[int]:
        """The columns that are called like the role, the most usual name first."""
        if role in self.declared:
            return [self.declared[role]]
        found = (self.table.find([name]) for name in self._names[role])
        return [at for at in found if at is not None and at not in self.declared.values()]

    def find(self, role: str) -> int | None:
        columns = self.named(role)
        return self.take(role, columns[0]) if columns else None

    def take(self, role: str, column: int) -> int:
        self.taken[role] = column
        return column

    def require(self, role: str, fix: str = "", candidates: Iterable[int] = ()) -> int:
        if (column := self.find(role)) is None:
            fix = fix or f"Name it with --column {role}=NAME."
            raise self.refusal(str(self.table.absent(self._names[role][0], fix)), role, candidates)
        return column

    def spare_texts(self) -> list[int]:
        """The columns of sentences that have no role."""
        used = {*self.taken.values(), *self.declared.values()}
        rows = self.table.rows[:_SAMPLE]
        return [
            at
            for at in range(len(self.table.header))
            if at not in used
            and 2 * sum(" " in r[at] for r in rows) > sum(bool(r[at]) for r in rows)
        ]

    def author(self, column: int) -> list[str] | None:
        """The other words of a heading such as `GPT answer`. None if it heads no answers."""
        words = words_in(self.table.header[column])
        return None if _ANSWER.isdisjoint(words) else [w for w in words if w not in _ANSWER]

    def refusal(self, problem: str, role: str, candidates: Iterable[int]) -> EmpathyKitError:
        titles = [self.table.header[at] for at in candidates][:4]
        commands = [
            (f"the {role} is in '{title}'", self._options.command({role: title}))
            for title in titles
        ]
        return EmpathyKitError(proposing(problem, commands))

    def leaving_out(self, problem: str, column: int, values: Sequence[str]) -> EmpathyKitError:
        where = {**self._options.where, f"{self.table.header[column]} !=": values}
        command = replace(self._options, where=where).command({})
        condition = f"the rows of {listing(values)} should be left out"
        return EmpathyKitError(proposing(problem, [(condition, command)]))

    def undecided(self, role: str, columns: Sequence[int]) -> EmpathyKitError:
        titles = " and ".join(self.table.header[at] for at in columns)
        problem = f"{self.table.name} has the columns {titles}, and either could be the {role}."
        return self.refusal(problem, role, columns)

    def tell(self, found: str) -> None:
        """Says what was understood."""
        header = self.table.header
        say("Columns: " + "; ".join(f"{role} = {header[at]}" for role, at in self.taken.items()))
        say(found)
        for reason, count in self._dropped.items():
            say(f"  {count:,} dropped: {reason}")
        if unused := [t for at, t in enumerate(header) if t and at not in self.taken.values()]:
            titles = (f"'{title[:60]}'" for title in unused)
            say(f"Columns not used: {listing(titles, 20)}.")
