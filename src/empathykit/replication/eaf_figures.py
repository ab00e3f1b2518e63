"""Randhawa et al.'s figures, beside the same figures from their data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

from empathykit.applicability.analysis.annotators import PanelAgreement
from empathykit.applicability.classifiers.scores import ALWAYS, RANDOM, Scoreboard
from empathykit.applicability.framework import INTERPRETATIONS, REACTIONS, TITLES
from empathykit.io.results import OPTIONAL
from empathykit.replication.eaf_ties import ORDERS, Scores
from empathykit.report.published import Published

LOGISTIC, SVM = "Logistic", "SVM"
ROBERTA, ROBERTA_GPT, O1 = "RoBERTa (released)", "RoBERTa on GPT (released)", "o1 (released)"

# People's kappa and agreements, then GPT-4o's with their consensus on both dimensions.
_AGREEMENT = {REACTIONS: (0.521, 981, 0.614, 667), INTERPRETATIONS: (0.404, 898, 0.659, 681)}
_CONSENSUS = 820
_LARGEST_P = 0.02
# Accuracy and macro-F1 on Emotional Reactions, then on Interpretations.
_SCORES = {
    LOGISTIC: ((0.84, 0.84), (0.80, 0.80)),
    SVM: ((0.83, 0.83), (0.77, 0.77)),
    O1: ((0.55, 0.40), (0.62, 0.53)),
    ROBERTA: ((0.92, 0.92), (0.87, 0.87)),
    ROBERTA_GPT: ((0.85, 0.85), (0.78, 0.77)),
    ALWAYS: ((0.52,), (0.53,)),
    RANDOM: ((0.47,), (0.44,)),
}
_MEASURES = ("accuracy", "macro-F1")
_TOLERANCE = 0.01
_RELEASED = "released predictions"
_NAMES = {
    LOGISTIC: "TF-IDF + logistic regression",
    SVM: "TF-IDF + linear SVM",
    O1: "o1 zero-shot, released predictions",
    ROBERTA: "RoBERTa on people's labels, released predictions",
    ROBERTA_GPT: "RoBERTa on GPT-4o's labels, released predictions",
    ALWAYS: "Always Applicable",
    RANDOM: "Random",
}
_TIES = (
    "The authors' TF-IDF keeps 5,000 terms, and which of the tied ones depends on the processor. "
    f"Its figures here are means over {ORDERS} random orders of the ties, and match if within "
    f"{_TOLERANCE}. The kit's own classifiers keep every tied term."
)
_ANOTHER_COIN = "Random is another toss of the coin than the authors', so it matches only by luck."
_CHI_SQUARE = "The authors used McNemar's chi-square form; the exact test's largest p is {:.3f}."


@dataclass(frozen=True)
class Figure(Published):
    """The last three fields are for a mean over the orders of tied terms."""

    digits: int
    origin: str = "released labels"
    note: str = ""
    lowest: float | None = field(default=None, metadata=OPTIONAL)
    highest: float | None = field(default=None, metadata=OPTIONAL)
    kit_classifier: float | None = field(default=None, metadata=OPTIONAL)


def figures(
    agreement: Mapping[str, PanelAgreement],
    boards: Mapping[str, Scoreboard],
    ties: Mapping[str, Scores],
) -> list[Figure]:
    return [*_agreement(agreement), *_scores(boards, ties), _largest_p(boards)]


def _agreement(found: Mapping[str, PanelAgreement]) -> Iterator[Figure]:
    on_both = found[REACTIONS].consensus.on_both
    yield _figure("Queries with a consensus on both dimensions", _CONSENSUS, on_both, 0)
    for key, (kappa, agree, gpt_kappa, gpt_agree) in _AGREEMENT.items():
        people, gpt = found[key].people[0], found[key].against_people[-1]
        title = TITLES[key]
        yield _figure(f"{title}: kappa between people", kappa, people.kappa, 3)
        yield _figure(f"{title}: queries on which people agree", agree, people.agree, 0)
        yield _figure(f"{title}: kappa of GPT-4o with the consensus", gpt_kappa, gpt.kappa, 3)
        yield _figure(f"{title}: queries on which GPT-4o agrees", gpt_agree, gpt.agree, 0)


def _scores(boards: Mapping[str, Scoreboard], ties: Mapping[str, Scores]) -> Iterator[Figure]:
    for at, key in enumerate((REACTIONS, INTERPRETATIONS)):
        ours = {row.system: (row.accuracy, row.macro_f1) for row in boards[key].scores}
        for system, published in _SCORES.items():
            for measure, value in enumerate(published[at]):
                name = f"{TITLES[key]}: {_NAMES[system]}, {_MEASURES[measure]}"
                row = _figure(name, value, ours[system][measure], 2)
                if system in (LOGISTIC, SVM):
                    yield _over_ties(row, [order[measure] for order in ties[key][system.lower()]])
                elif system == RANDOM:
                    yield replace(row, origin="baseline", note=_ANOTHER_COIN)
                else:
                    yield replace(row, origin="baseline" if system == ALWAYS else _RELEASED)


def _over_ties(row: Figure, scores: list[float]) -> Figure:
    return replace(
        row,
        recomputed=fmean(scores),
        matches=abs(fmean(scores) - row.published) <= _TOLERANCE,
        lowest=min(scores),
        highest=max(scores),
        kit_classifier=row.recomputed,
        origin="trained here",
        note=_TIES,
    )


def _largest_p(boards: Mapping[str, Scoreboard]) -> Figure:
    tests = [
        test
        for board in boards.values()
        for test in board.tests
        if test.system == ROBERTA and test.versus in (LOGISTIC, SVM)
    ]
    name = "Largest McNemar p, RoBERTa's released predictions against TF-IDF"
    row = _figure(name, _LARGEST_P, max(test.p_chi_square for test in tests), 2)
    note = _CHI_SQUARE.format(max(test.p_value for test in tests))
    return replace(row, origin=_RELEASED, note=note)


def _figure(name: str, published: float, recomputed: float | None, digits: int) -> Figure:
    matches = recomputed is not None and round(recomputed, digits) == published
    return Figure(name, published, recomputed, matches, digits)
