"""Recomputes Randhawa et al.'s agreement and baselines, and scores their released predictions."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from empathykit.applicability.analysis.annotators import PanelAgreement, compare_panels
from empathykit.applicability.classifiers.classifier import load_classifiers
from empathykit.applicability.classifiers.evaluating import of_classifier, of_predictions
from empathykit.applicability.classifiers.examples import Examples, read_examples
from empathykit.applicability.classifiers.scores import Scoreboard, System, scoreboard
from empathykit.applicability.classifiers.training import Method, TrainingSet, train_model
from empathykit.applicability.report import annotators, classifiers
from empathykit.errors import EmpathyKitError
from empathykit.progress import meter
from empathykit.render import folder
from empathykit.render.document import Blocks, Heading, Points, Table, Text
from empathykit.render.words import number
from empathykit.replication import eaf_data
from empathykit.replication.eaf_figures import (
    LOGISTIC,
    O1,
    ROBERTA,
    ROBERTA_GPT,
    SVM,
    Figure,
    figures,
)
from empathykit.replication.eaf_ties import over_tie_orders
from empathykit.report.published import MATCH_RULE, published_columns
from empathykit.study.settings import DESIGN

_DOMAIN = "health queries"
_RELEASED = {
    ROBERTA: ("output_human", "the authors' released predictions, from people's labels"),
    ROBERTA_GPT: ("output_autonomous", "the authors' released predictions, from GPT-4o's labels"),
    O1: ("o1_zeroshot", "the authors' released predictions, made without the framework"),
}
# Name, folder and kind. Those on one set of texts stand together, and so share its n-grams.
_ON_PEOPLE = ((LOGISTIC, "logistic", "logistic"), (SVM, "svm", "svm"))
_ON_GPT = (("Logistic on GPT", "logistic-gpt", "logistic"), ("SVM on GPT", "svm-gpt", "svm"))


@dataclass(frozen=True)
class Results:
    title: str
    summary: list[str]
    published: list[Figure]
    agreement: dict[str, PanelAgreement]
    classifiers: dict[str, Scoreboard]
    credits: list[str]


def replicate(out: Path, path: Path | None) -> str:
    if out.is_file() or (out / DESIGN).exists():
        raise EmpathyKitError(f"{out} is a file or holds a study. Name a new folder.")
    paths = eaf_data.gather(path, out / "data")
    agreement = compare_panels(eaf_data.panels(paths))
    boards = _boards(paths, out / "models")
    ties = {
        key: over_tie_orders(
            _read(paths, f"{short}_train", key), _read(paths, f"{short}_test", key)
        )
        for key, short in eaf_data.SHORT.items()
    }
    published = figures(agreement, boards, ties)
    matching = sum(row.matches for row in published)
    summary = [
        f"{matching} of {len(published)} published figures are reproduced.",
        *annotators.summary(agreement),
    ]
    title = "The Empathy Applicability Framework, recomputed"
    results = Results(title, summary, published, agreement, boards, [eaf_data.CREDIT])
    page = folder.write(out / "report", results, list(_blocks(results)), {})
    lines = [
        f"{_recomputed(row):>7}  published {_published(row):>5}  "
        f"{'matches' if row.matches else 'DIFFERS'}  {_name(row)}"
        for row in published
    ]
    closing = f"The data are in {out / 'data'}, and the classifiers in {out / 'models'}."
    return "\n".join([*lines, "", summary[0], *_notes(published), closing, f"Report: {page}"])


def _read(paths: dict[str, Path], name: str, dimension: str) -> Examples:
    return read_examples(paths[name], dimension)[dimension]


def _boards(paths: dict[str, Path], models: Path) -> dict[str, Scoreboard]:
    read = partial(_read, paths)
    tests = {key: read(f"{short}_test", key) for key, short in eaf_data.SHORT.items()}
    systems: dict[str, list[System]] = {key: [] for key in tests}
    for key, short in eaf_data.SHORT.items():
        for name, (stem, about) in _RELEASED.items():
            given = read(f"{stem}_{short}_test", key)
            systems[key].append(of_predictions(name, about, given, tests[key]))
    on_gpt = read_examples(paths["unseen_EA_IA_train_autonomous"])
    with meter("Training TF-IDF classifiers", 8) as advance:
        for group, whose in ((_ON_PEOPLE, "people's consensus"), (_ON_GPT, "GPT-4o's labels")):
            for key, short in eaf_data.SHORT.items():
                train = on_gpt[key] if group is _ON_GPT else read(f"{short}_train", key)
                for name, place, kind in group:
                    # With the authors' C there is nothing to choose: validation only scales the
                    # probabilities, which changes no label.
                    sets = train, read(f"{short}_eval", key)
                    training_set = TrainingSet(key, Method.of(kind, c=1), *sets, whose, _DOMAIN)
                    saved = load_classifiers(train_model(training_set, models / place).folder)[key]
                    about = f"TF-IDF, trained here on {whose} of {len(train.texts):,} queries"
                    systems[key].append(System(name, about, of_classifier(saved, tests[key]).said))
                    advance(1)
    return {key: scoreboard(test, systems[key]) for key, test in tests.items()}


def _published(row: Figure) -> str:
    return number(row.published, row.digits)


def _recomputed(row: Figure) -> str:
    return number(row.recomputed, row.digits + 1 if row.digits else 0)


def _name(row: Figure) -> str:
    if row.lowest is None:
        return row.name
    low, high, kits = (number(score, 3) for score in (row.lowest, row.highest, row.kit_classifier))
    return f"{row.name} (from {low} to {high}; the kit's own, {kits})"


def _notes(published: list[Figure]) -> list[str]:
    return list(dict.fromkeys(row.note for row in published if row.note))


def _blocks(results: Results) -> Blocks:
    yield Heading("Findings", "findings")
    yield Points(results.summary)
    yield Text(
        "The TF-IDF classifiers were trained for this report. The rows for o1 and RoBERTa score "
        "the authors' released predictions: neither model was run. All of them learnt from or "
        "were tested on health queries, and are unvalidated on other text.",
        "aside",
    )
    yield Text(eaf_data.CREDIT, "small")
    yield Heading("Published figures", "published")
    shown = published_columns(_published, _recomputed, _name)
    caption = [MATCH_RULE, *_notes(results.published)]
    yield Table("published", " ".join(caption), shown, results.published)
    yield from annotators.sections(results.agreement)
    yield from classifiers.sections(results.classifiers, "Classifiers: ")
