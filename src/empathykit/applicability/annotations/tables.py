"""A study's labels as a table, and a blank one for people to fill in."""

import pandas as pd

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.votes import PEOPLE
from empathykit.applicability.framework import DIMENSIONS, label
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents

COLUMNS = [
    *("item", "query", "dimension", "annotator", "annotator_kind"),
    *("label", "cues", "votes", "stability", "probability"),
]


def labels_table(labelling: Labelling) -> pd.DataFrame:
    """Each person, their consensus, and each model's majority."""
    rows = []
    for dimension, panel in labelling.panels.items():
        kinds = dict.fromkeys(panel.people, "human") | {PEOPLE: "consensus"}
        for name, votes in (panel.people | panel.by_annotator()).items():
            kind = kinds.get(name) or labelling.versions[name, dimension].kind
            for key, query in labelling.queries.items():
                if vote := votes.get(key):
                    given = None if vote.applicable is None else label(vote.applicable)
                    stability = vote.stability if vote.given > 1 else None
                    said = given, "; ".join(vote.cues) or None, vote.given, stability
                    who = query.name, query.text, dimension, name, kind
                    rows.append((*who, *said, vote.probability))
    return pd.DataFrame(rows, columns=COLUMNS)


def blank_sheet(labelling: Labelling) -> pd.DataFrame:
    """It shows nobody's labels, so that people's stay independent."""
    queries = labelling.require_queries()
    frame = pd.DataFrame({"item": [q.name for q in queries], "query": [q.text for q in queries]})
    answers = [name for key in DIMENSIONS for name in (key, f"{key}_cue")]
    return frame.reindex(columns=["rater", "item", "query", *answers])


def for_release(store: Store, contents: Contents) -> pd.DataFrame:
    """Less the consensus, which follows from the people's rows, and in a release's own terms."""
    frame = labels_table(Labelling(store, contents))
    frame = frame[frame["annotator_kind"] != "consensus"]
    return frame.rename(columns={"annotator": "rater", "query": "utterance"})
