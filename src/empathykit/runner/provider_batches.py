"""The study's note of each batch that a provider is still holding, in data/waiting/."""

from collections import Counter
from pathlib import Path
from typing import Literal

import msgspec

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.study.records import Record

PaidStage = Literal["generate", "judge", "annotate", "audit-auditor", "audit-target", "audit-judge"]
AUDIT_STAGES: tuple[PaidStage, ...] = ("audit-auditor", "audit-target", "audit-judge")

_COLLECTED_BY: dict[PaidStage, str] = {
    "generate": "generate",
    "judge": "judge",
    "annotate": "applicability annotate",
    "audit-auditor": "audit run",
    "audit-target": "audit run",
    "audit-judge": "audit judge",
}


class ProviderBatch(Record, frozen=True, kw_only=True):
    """Beside it, under the same name, is a journal of the records that await their answers."""

    stage: PaidStage
    name: str
    base_url: str
    count: int
    labels: tuple[str, ...] | None
    prices: tuple[float, float] | None  # for a million tokens in and out, after the discount
    reserved: float | None = None  # its likely cost, which counts against the study's budget
    file: str  # the provider's name for the requests
    batch: str | None = None  # and for the batch, once it is known to exist


class ProviderBatches:
    def __init__(self, data: Path) -> None:
        self._folder = data / "waiting"

    def of(self, stage: PaidStage, name: str | None = None) -> list[ProviderBatch]:
        """Those of one model, or of all."""
        return [b for b in self._every() if b.stage == stage and name in (None, b.name)]

    def reserved(self) -> float:
        return sum(batch.reserved or 0 for batch in self._every())

    def _every(self) -> list[ProviderBatch]:
        found = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                found.append(msgspec.json.decode(path.read_bytes(), type=ProviderBatch))
            except FileNotFoundError:  # another command has just collected it
                continue
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise EmpathyKitError(
                    f"{path} is damaged ({error}). Restore it from a backup, or delete it to give "
                    "up the batch that it names."
                ) from None
        return found

    def calls(self, stage: PaidStage, name: str | None = None) -> int:
        return sum(batch.count for batch in self.of(stage, name))

    def notices(self, *stages: PaidStage) -> list[str]:
        """A line for each model that has calls waiting, with the command that collects them."""
        counts: Counter[tuple[str, str]] = Counter()
        for stage in stages:
            for batch in self.of(stage):
                counts[batch.name, _COLLECTED_BY[stage]] += batch.count
        return [
            f"{name}: {count:,} waiting in a batch, which `{command}` collects"
            for (name, command), count in counts.items()
        ]

    def path(self, batch: ProviderBatch) -> Path:
        return self._folder / f"{batch.id}.json"

    def blanks(self, batch: ProviderBatch) -> Path:
        return self.path(batch).with_suffix(".jsonl")

    def write(self, batch: ProviderBatch) -> None:
        files.write_text(self.path(batch), msgspec.json.encode(batch).decode() + "\n")

    def remove(self, batch: ProviderBatch) -> None:
        self.path(batch).unlink(missing_ok=True)
        self.blanks(batch).unlink(missing_ok=True)
