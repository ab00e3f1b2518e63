"""Undoes an import. Its records stay stored, and the study is as if it had never been made."""

from collections import Counter
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.merging import passed_over
from empathykit.evaluation.importing.stage import without_ids
from empathykit.study.records import Batch, digest
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People


def undo_import(settings: Settings, store: Store, name: str) -> str:
    """`name` is an import's id, or its file; of a file's imports, the latest is undone."""
    with store.writing():
        contents = store.load()
        target = _import_called(name, contents)
        undo = Batch(
            id=digest("undo", target.id),
            kind="undo",
            origin=target.origin,
            replaces=(target.id,),
            details={},
        )
        without = contents.plus(batches=[undo])
        revived = passed_over(settings, without)
        if revived:  # until the last line is written, these only repeat ratings that stand
            store.ratings.append_all(revived)
        store.batches.append([undo])
    change = len(without.every_rating) + len(revived) - len(contents.every_rating)
    difference = f"{abs(change):,} {'more' if change > 0 else 'fewer'}"
    noun = settings.design.noun
    lines = [
        f"Undid the import of {target.origin} ({target.id}). "
        + (f"The study has {difference} {noun}s." if change else f"No {noun} is lost or gained.")
    ]
    if target.details.get("unit") == "labels":
        lines.append("Its applicability labels no longer count, unless another file has them.")
    if revived:
        lines.append(
            f"{len(revived):,} of its {noun}s are now taken from other files that had them."
        )
    if earlier := sum(batch.origin == target.origin for batch in without.imports):
        lines.append(f"Earlier imports of a file of that name still stand: {earlier}.")
    still = People(settings, without).barred
    freed = Counter(
        why for who, why in People(settings, contents).barred.items() if who not in still
    )
    lines += [f"No longer known to be left out ({why}): {count:,}." for why, count in freed.items()]
    return "\n".join(lines)


def _import_called(name: str, contents: Contents) -> Batch:
    file = Path(name).absolute().name
    by_id = [batch for batch in (*contents.imports, *contents.unclosed) if batch.id == name]
    found = by_id or [batch for batch in contents.imports if batch.origin == file]
    # With the id taken out of their names, different people's files can look the same.
    alike = [batch for batch in contents.imports if batch.origin == without_ids(file)]
    if found or len(alike) == 1:
        return (found or alike)[-1]
    standing = listing(f"{batch.origin} ({batch.id})" for batch in reversed(contents.imports))
    raise EmpathyKitError(
        f"The study has no import '{name}' to undo. "
        + (f"Name one by its file or id: {standing}." if standing else "It has none.")
    )
