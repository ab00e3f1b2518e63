"""The labels that a study's report uses, and what a reader must know of them."""

from dataclasses import dataclass, field

from empathykit.analysis.missing.losses import Tally
from empathykit.applicability.analysis.missing import tallies_of
from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.framework import DIMENSIONS, TITLES, unvalidated
from empathykit.errors import EmpathyKitError, listing
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents


@dataclass
class StudyLabels:
    labels: dict[str, dict[str, bool]] = field(default_factory=dict)  # by dimension and prompt
    annotators: dict[str, str] = field(default_factory=dict)  # by dimension
    cautions: list[str] = field(default_factory=list)
    # By dimension, the prompts that the annotator failed on, and its count of all its failures.
    failed: dict[str, set[str]] = field(default_factory=dict)
    tallies: dict[str, Tally] = field(default_factory=dict)


def study_labels(store: Store, contents: Contents) -> StudyLabels | None:
    """None for a study in which no prompt has a label."""
    labelling, found = Labelling(store, contents), StudyLabels()
    prompts = set(labelling.keys.values())
    for dimension in DIMENSIONS:
        everyone = labelling.panels[dimension].by_annotator().values()
        if all(prompts.isdisjoint(votes) for votes in everyone):
            continue
        try:
            name, labels = labelling.of_prompts(dimension)
        except EmpathyKitError as reason:
            found.cautions.append(str(reason))
            continue
        made = [(r, r.applicable) for r in contents.responses.values() if r.applicable]
        stale = {
            response.item
            for response, used in made
            if dimension in used
            and response.item in labels
            and used[dimension] != labels[response.item]
        }
        found.annotators[dimension] = name
        found.labels[dimension] = {
            item: given for item, given in labels.items() if item not in stale
        }
        panel = labelling.panels[dimension]
        lost = panel.failed.get(name, {})
        if failed := {item for item, key in labelling.keys.items() if key in lost}:
            found.failed[dimension], found.tallies[dimension] = failed, tallies_of(panel)[name]
        if missing := len(contents.items) - len(labels):
            found.cautions.append(
                f"Prompts with no label on {TITLES[dimension]} are left out: {missing:,} of "
                f"{len(contents.items):,}."
            )
        if stale:
            found.cautions.append(
                f"Prompts whose label on {TITLES[dimension]} has changed since a source answered "
                f"under it are left out of this test: {len(stale):,}. The rest of the report has "
                "those answers, until `empathykit generate` makes them again."
            )
        if told := dict.fromkeys(response.source for response, _ in made):
            found.cautions.append(
                f"The template of {listing(told)} depends on the label, so a difference includes "
                "the effect of that instruction."
            )
        version = labelling.versions.get((name, dimension))
        if version and version.kind == "classifier":
            found.cautions.append(unvalidated(name, version.domain))
    found.cautions = list(dict.fromkeys(found.cautions))
    return found if found.labels or found.cautions else None
