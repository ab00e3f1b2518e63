"""Records whose line in batches.jsonl is lost, or was never written."""

from collections import Counter
from collections.abc import Iterator

from empathykit.render.words import counted
from empathykit.study.records import STARTED, Rating
from empathykit.study.store.contents import Contents

_FILE = "data/batches.jsonl"


def without_origin(contents: Contents) -> Iterator[str]:
    """A sentence on each such batch, with how to restore it."""
    unclosed = {batch.id: batch for batch in contents.unclosed}
    strays = [
        record
        for record in contents.imported
        if record.batch and (record.batch in unclosed or record.batch not in contents.batches)
    ]
    if not strays:
        return
    started = {batch.id for batch in contents.batches.values() if batch.kind == STARTED}
    brought_again = {record.id for record in contents.imported if record.batch not in started}
    lost = [r for r in strays if r.batch not in unclosed or r.id not in brought_again]
    ratings = Counter(record.batch for record in lost if isinstance(record, Rating))
    for name, count in Counter(record.batch for record in lost).items():
        what = counted(ratings[name], "rating") if ratings[name] else counted(count, "submission")
        if name in unclosed:
            batch = unclosed[name]
            yield (
                f"The import of {batch.origin} on {batch.created[:10]} does not count, with its "
                f"{what}: it was cut short, or its last line in {_FILE} is lost. Import the file "
                "again, restore that line from a backup, or drop it with "
                f"`empathykit import {name} --undo`."
            )
        else:
            yield (
                f"The origin of {what} is unknown, since {_FILE} has no line for the batch {name}. "
                "They count, but without their credit, and cannot be undone. Restore that line "
                "from a backup."
            )
