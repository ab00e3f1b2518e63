"""Randhawa et al.'s released files: where they are, and their labels in the kit's terms."""

from pathlib import Path

from empathykit.applicability.annotations.labelling import Panel
from empathykit.applicability.annotations.votes import Vote, Votes
from empathykit.applicability.cues import OTHER, read_cue, split_cues
from empathykit.applicability.framework import INTERPRETATIONS, REACTIONS, require_label
from empathykit.applicability.records import query_key
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.downloads import Download
from empathykit.io.tables import Table, read_table

CREDIT = (
    "The queries, labels and released predictions are from Randhawa et al., Empathy Applicability "
    "Modeling for General Health Queries (arXiv 2601.09696), under the Apache-2.0 licence."
)
SHORT = {REACTIONS: "EA", INTERPRETATIONS: "IA"}
GPT = "GPT-4o"

_ADDRESS = (
    "https://raw.githubusercontent.com/shanmrandhawa/Empathy-Applicability-Framework/"
    "68224de79f9c4371a4d438ad48e83d2e7344d98d/data"
)
_SHA256 = {
    "GPT_annotations_benchmark": (
        "a2b72199e8f01d0429929684462aeb01d29bf84c6d4090a39204d54cd4a2b46f"
    ),
    "Humans_annotations_benchmark": (
        "d188c7e575f786440f2e6bdb2b3cd40077b56206da5906d8d47bb1ccf2295c11"
    ),
    "EA_eval": ("25be865d5b7d8169e9f3cf3b12f718483e2954155ab91a51c5e832c35b198ae3"),
    "EA_test": ("64f9f07e43222e7c386b838f09faf82c76b26f9110520c7b304589d58caf2fd6"),
    "EA_train": ("a1c2cb46c95070f7deeb41c6217785ccc105920703c95e97ce8d366eb3d21a2e"),
    "IA_eval": ("57097c27a61a5bca95bea26b3753dfa62d6b755c703331069c28bb32ad4bc88b"),
    "IA_test": ("defb38c055d63a9851835f0e9b6bbfba5292538a669c6d1fcd587b15762cfbbd"),
    "IA_train": ("ed1df6a8c37dde8215d1bcf2737d9aef36dacae9b558cd52233a536f1e435e56"),
    "o1_zeroshot_EA_test": ("ee52a9da0e4e1dd1d2a46fb1c71b7872af1b6c8cf3fc0c7592feee71c57626cb"),
    "o1_zeroshot_IA_test": ("c495e3d84b0653345900a363507686c09004814be130d374d710edd214dd59c6"),
    "output_autonomous_EA_test": (
        "c95260ccc9b1b019e8e967ae5c24de707ac683e31778568e79990a192e35cb52"
    ),
    "output_autonomous_IA_test": (
        "e12e7ecf8c1a7283e715929b812ba831f2cac847bbf46a680b48cbf9ea7607cc"
    ),
    "output_human_EA_test": ("2e56e085911906db8d9e74da31fd4f1031e6be9a9dcc658a5c37634e490b540f"),
    "output_human_IA_test": ("628689c57dca1575f7259dea90bdfddddead7f1b87862637bd558a4ebfe78a07"),
    "unseen_EA_IA_train_autonomous": (
        "e1c8455f560d7c0d29d03041768fdea3c723877d0a20f07d315f70ddb02ed508"
    ),
}


def gather(source: Path | None, into: Path) -> dict[str, Path]:
    """Copies every file into one folder, from `source` or by download, once all are found."""
    found = {name: _find(name, source) if source else _fetch(name) for name in _SHA256}
    for name, path in found.items():
        content = files.read_bytes(path)
        with files.replacing(into / f"{name}.csv") as file:
            file.write(content)
    return found


def _fetch(name: str) -> Path:
    folder = "annotated_set" if name.endswith("benchmark") else "classifier_experiments"
    return Download(f"{_ADDRESS}/{folder}/{name}.csv", _SHA256[name]).fetch()


def _find(name: str, source: Path) -> Path:
    places = (f"{depth}{name}.csv" for depth in ("", "*/", "*/*/"))
    if found := [path for place in places for path in sorted(source.glob(place))]:
        return found[0]
    raise EmpathyKitError(
        f"{source} has no {name}.csv. Name the folder that holds annotated_set/ and "
        "classifier_experiments/, or leave out --from to download them."
    )


def panels(paths: dict[str, Path]) -> dict[str, Panel]:
    people, gpt = (
        read_table(paths[f"{who}_annotations_benchmark"], ["pat_query"])
        for who in ("Humans", "GPT")
    )
    return {
        key: Panel(
            {
                f"Person {n}": _votes(people, key, f"{d}_Human_{n}", f"{d}_subcategory_Human_{n}")
                for n in (1, 2)
            },
            {GPT: _votes(gpt, key, f"{d}_GPT", f"{d}_subcategories")},
        )
        for key, d in SHORT.items()
    }


def _votes(table: Table, dimension: str, *names: str) -> Votes:
    """The files have no ids, so they are joined on the text."""
    text, label, cues = (table.require([name]) for name in ("pat_query", *names))
    return {
        query_key(row[text]): Vote(
            require_label(row[label], table.place(at, label)),
            tuple(
                {read_cue(cue, dimension) or OTHER: 0 for cue in split_cues(row[cues], dimension)}
            ),
        )
        for at, row in enumerate(table.rows)
    }
