"""What a study's labels add up to: whose count, and which of them the study itself uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import mode

from empathykit.applicability.annotations.votes import (
    PEOPLE,
    Vote,
    Votes,
    consensus,
    decided,
    majority,
)
from empathykit.applicability.framework import DIMENSIONS, TITLES
from empathykit.applicability.records import Annotator, Label, LabelStore, Query, query_key
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.grouping import grouped
from empathykit.progress import say
from empathykit.study.settings import require_name
from empathykit.study.settings.section import Section, Text
from empathykit.study.settings.toml import read_settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents, settled
from empathykit.study.views.origins import without_origin

SETTINGS = "study/applicability.toml"
HOW_TO_LABEL = "Run `empathykit applicability annotate`, or `empathykit import` people's labels."


class _Choice(Section):
    labels: Text | None = None


@dataclass
class Panel:
    """Everyone's labels on one dimension."""

    people: dict[str, Votes] = field(default_factory=dict)  # by pseudonym
    models: dict[str, Votes] = field(default_factory=dict)  # by name
    # For each model, the queries on which failures left it with no label, and why.
    failed: dict[str, dict[str, str]] = field(default_factory=dict)

    def by_annotator(self) -> dict[str, Votes]:
        """People count as one annotator: their consensus."""
        return ({PEOPLE: consensus([*self.people.values()])} if self.people else {}) | self.models


class Labelling:
    def __init__(self, store: Store, contents: Contents) -> None:
        self.root = store.folder.parent
        journals = LabelStore(store)
        labels = journals.labels.read()
        for warning in without_origin(contents, labels):
            say(f"Warning: {warning}")
        refused = {each.rater for each in contents.submissions.values() if each.consent_withdrawn}
        self.records = settled(
            r for r in labels if r.batch not in contents.gone and r.source not in refused
        )
        self.log = journals.annotators.read()
        items = contents.first_items() if contents.items else []
        self.keys = {item.id: query_key(item.utterance) for item in items}  # by the prompt's id
        self.queries: dict[str, Query] = {}
        prompts = [Query(id=self.keys[i.id], name=i.id, text=i.utterance) for i in items]
        labelled = {record.item for record in self.records}
        for query in (*prompts, *journals.queries.read()):
            if query.batch not in contents.gone or query.id in labelled:
                self.queries.setdefault(query.id, query)

        # As with judges, the version that counts is the last one run that has a result.
        fruitful = {record.recipe for record in self.records if not record.failure}
        self.versions: dict[tuple[str, str], Annotator] = {
            (version.name, version.dimension): version
            for version in self.log
            if version.id in fruitful
        }
        self.panels = self.panels_of(self.records)

    def panels_of(self, labels: Iterable[Label]) -> dict[str, Panel]:
        current = {None, *(version.id for version in self.versions.values())}
        counted = (r for r in labels if r.recipe in current and r.item in self.queries)
        groups = grouped(counted, lambda r: (r.dimension, r.kind == "human", r.source, r.item))
        panels = {dimension: Panel() for dimension in DIMENSIONS}
        for (dimension, is_person, name, query), records in groups.items():
            given = [r for r in records if not r.failure]
            panel, vote = panels[dimension], Vote(None)
            if votes := [Vote(r.applicable, r.cues, probability=r.probability) for r in given]:
                vote = majority(votes, max(r.passes for r in records))
                (panel.people if is_person else panel.models).setdefault(name, {})[query] = vote
            if vote.applicable is None and (reasons := [r.failure for r in records if r.failure]):
                panel.failed.setdefault(name, {})[query] = mode(reasons)
        return panels

    def progress(self) -> list[str]:
        """For each dimension that has labels, how many queries each annotator has decided."""
        lines = []
        for dimension, panel in self.panels.items():
            counts = [f"{len(decided(votes)):,} by {name}" for name, votes in panel.models.items()]
            if panel.people:
                labelled = {query for votes in panel.people.values() for query in votes}
                counts.insert(0, f"{len(labelled):,} by {PEOPLE}")
            if counts:
                total = f"{len(self.queries):,} queries"
                lines.append(f"{TITLES[dimension]}, of {total}: {listing(counts)}")
        return lines

    def require_queries(self) -> list[Query]:
        if not self.queries:
            raise EmpathyKitError(
                "The study has no prompts yet. Run `empathykit items`, or name a file of queries."
            )
        return list(self.queries.values())

    def of(self, dimension: str, name: str | None = None) -> tuple[str, Votes]:
        """The named annotator's labels, or else those that the study is set to use."""
        known, title = self.panels[dimension].by_annotator(), TITLES[dimension]
        path = self.root / SETTINGS
        if not known:
            raise EmpathyKitError(f"No query has a label on {title}. {HOW_TO_LABEL}")
        where = ""
        if name is None and path.exists():
            name, where = read_settings(path, _Choice).labels, f"{SETTINGS}: "
        if name is None and len(known) > 1:
            raise EmpathyKitError(
                f"{title} has labels from {listing(known)}. Say whose the study uses, in "
                f'{SETTINGS}: labels = "{next(iter(known))}".'
            )
        problem = f"{where}'{name}' has given no labels on {title}."
        name = require_name(name, known, problem) if name else next(iter(known))
        return name, known[name]

    def of_prompts(self, dimension: str) -> tuple[str, dict[str, bool]]:
        """Whose labels the study uses, and those labels by the prompt's id."""
        name, votes = self.of(dimension)
        given = decided(votes)
        return name, {item: given[key] for item, key in self.keys.items() if key in given}
