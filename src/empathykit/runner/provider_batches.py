"""The study's note of each batch that a provider is still holding, in data/waiting/."""

from pathlib import Path

import msgspec

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.study.records import Record, Stage


class Ticket(Record, frozen=True, kw_only=True):
    """Beside it, under the same name, is a journal of the records that await their answers."""

    stage: Stage
    name: str
    base_url: str
    count: int
    labels: tuple[str, ...] | None
    prices: tuple[float, float] | None  # for a million tokens in and out, after the discount
    file: str  # the provider's name for the requests
    batch: str | None = None  # and for the batch, once it is known to exist


class Tickets:
    def __init__(self, data: Path) -> None:
        self._folder = data / "waiting"

    def of(self, stage: Stage, name: str) -> list[Ticket]:
        found = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                found.append(msgspec.json.decode(path.read_bytes(), type=Ticket))
            except FileNotFoundError:  # another command has just collected it
                continue
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise EmpathyKitError(
                    f"{path} is damaged ({error}). Restore it from a backup, or delete it to give "
                    "up the batch that it names."
                ) from None
        return [ticket for ticket in found if (ticket.stage, ticket.name) == (stage, name)]

    def path(self, ticket: Ticket) -> Path:
        return self._folder / f"{ticket.id}.json"

    def blanks(self, ticket: Ticket) -> Path:
        return self.path(ticket).with_suffix(".jsonl")

    def write(self, ticket: Ticket) -> None:
        files.write_text(self.path(ticket), msgspec.json.encode(ticket).decode() + "\n")

    def remove(self, ticket: Ticket) -> None:
        self.path(ticket).unlink(missing_ok=True)
        self.blanks(ticket).unlink(missing_ok=True)
