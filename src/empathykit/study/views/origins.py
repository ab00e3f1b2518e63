"""Records whose line in batches.jsonl is lost, or was never written."""

from collections.abc import Iterator, Sequence

from empathykit.io.grouping import grouped
from empathykit.render.words import counted
from empathykit.study.records import Item, Outcome, RatingList, Submission
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import SITE

_FILE = "data/batches.jsonl"
_NOUNS = {"Item": "prompt", "RatingList": "list"}  # any other record is called by its class

Batched = Outcome | Submission | Item | RatingList


def without_origin(contents: Contents, records: Sequence[Batched] | None = None) -> Iterator[str]:
    """A sentence on each such batch, with how to restore it. `records` are a companion's."""
    records = contents.batched if records is None else records
    unclosed = {batch.id: batch for batch in contents.unclosed}
    strays = [
        r for r in records if r.batch in unclosed or (r.batch and r.batch not in contents.batches)
    ]
    if not strays:
        return
    brought_again = {record.id for record in records if record.batch not in contents.gone}
    lost = [r for r in strays if r.batch not in unclosed or r.id not in brought_again]
    for name, own in grouped(lost, lambda record: record.batch).items():
        kind, alike = next(iter(grouped(own, lambda record: type(record).__name__).items()))
        what = counted(len(alike), _NOUNS.get(kind, kind.lower()))
        if name in unclosed:
            batch = unclosed[name]
            yield (
                f"The import of {batch.origin} on {batch.created[:10]} does not count, with its "
                f"{what}: it was cut short, or its last line in {_FILE} is lost. Import the file "
                "again, restore that line from a backup, or drop it with "
                f"`empathykit import {name} --undo`."
            )
        elif name == SITE:
            yield f"{_FILE} has lost its line for the site. `empathykit serve` writes it again."
        else:
            yield (
                f"The origin of {what} is unknown, since {_FILE} has no line for the batch {name}. "
                "They count, but their credit and settings are lost, and anything that they "
                "replaced is back. Restore that line from a backup."
            )
