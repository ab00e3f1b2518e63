"""The section on self-favoring."""

from functools import partial

from empathykit.analysis.favoring.results import FavoringTest, Instrument, Placebo, SelfFavoring
from empathykit.render.columns import UNCORRECTED, P, estimate, figure, interval, mark, signed, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Image, Points, Table, Text
from empathykit.render.words import ABSENT, CORRECTIONS, is_clear, number, verdict
from empathykit.report.evaluators import Evaluator, crowd, evaluators, judges
from empathykit.report.figures.observed import evaluator_by_source
from empathykit.report.figures.placebos import among_placebos
from empathykit.report.results import AnyResults, Results
from empathykit.report.sections import favoring_words
from empathykit.report.units import unit_of

_TITLES = {"interaction": "Interaction", "adjusted": "Adjusted", "own_model": "Own model"}
_EXPLAINED = [
    "Interaction: the judge's gap between LLM and human responses less people's. It "
    "shows that the two gaps differ, and not why. A judge that is only more decisive than "
    "people can show one with no bias at all.",
    "Adjusted: the part of the judge's gap that remains once its thresholds and its sensitivity to "
    "quality are allowed for, in standard deviations (SD) of its own ratings. It needs responses "
    "that two people rated or, with a stronger assumption, a second judge.",
    "Own model: how much higher the judge puts its own model than the other judges' ratings "
    "predict, in the same SD. Every judge likes some models more than the others do, so this is "
    "tested against the same result for models that are unrelated to the judge.",
]
_EMOTION: Column[FavoringTest] = text("Emotion", lambda row: row.emotion)
_ESTIMATE: list[Column[FavoringTest]] = [*estimate("Estimate", signed), P]
RELATIVE = Text(
    "With no ground truth, no test can say whether a judge favours LLMs, people favour people, "
    "or both. A positive estimate means only that the judge leans further toward LLM "
    "responses, or its own, than the others do.",
    "aside",
    "These results are relative.",
)
_GAPS: list[Column[FavoringTest]] = [
    figure("Judge's gap", lambda row: row.judge_gap, signed=True),
    figure("Others' gap", lambda row: row.reference_gap, signed=True),
]
IN_DETAIL: list[Column[FavoringTest]] = [
    text("Test", lambda row: f"{title_of(row)}, at equal length" if row.length else title_of(row)),
    *_ESTIMATE,
    *_GAPS,
]


def section(results: Results) -> Blocks:
    if not results.judges:
        return
    yield Heading("Self-favoring", "self-favoring")
    yield RELATIVE
    if not results.higher_is_better:
        yield Text(
            "A high rating marks a fault here, so these tests use the scale turned round: favour "
            "means finding less of it. The figure shows the ratings as they were given.",
            "aside",
        )
    everyone = evaluators(results)
    unit = unit_of(everyone[0].found.family)
    if table := side_by_side(
        results, f"the interaction in {unit.raw}, and the rest in the judge's SD"
    ):
        yield table
    means = {f"Judge {e.judge}" if e.judge else e.name: e.found for e in everyone}
    sources = [row.source for row in results.responses]
    caption = (
        "Each evaluator's mean rating of each source, with 95% intervals. Lines that are not "
        "parallel can come from a different use of the scale alone."
    )
    yield Image("evaluator-by-source", caption, partial(evaluator_by_source, means, sources))
    detail = [
        Points(_EXPLAINED),
        *(block for judge in judges(results) for block in _of_judge(results, judge)),
        *evidence(results.self_favoring),
    ]
    yield Folded("The three tests explained, and each judge in detail", detail)


def side_by_side(results: AnyResults, units: str) -> Table[str] | None:
    """A row for each judge, and a column for each test that could be made."""
    rows = [row for row in results.self_favoring.tests or () if row.estimate is not None]
    if not rows:
        return None
    shown: list[Column[str]] = [text("Judge", lambda judge: judge)]
    for title in dict.fromkeys(map(title_of, rows)):
        shown.append(_of_test(title, {row.judge: row for row in rows if title_of(row) == title}))
    caption = f"Estimates with 95% intervals: {units}. Bold marks a corrected p < .05."
    return Table("self-favoring", caption, shown, list(results.judges), rows)


def _of_test(title: str, rows: dict[str, FavoringTest]) -> Column[str]:
    def show(judge: str) -> str:
        if (row := rows.get(judge)) is None:
            return ABSENT
        return f"{signed(row.estimate)}\n({interval(row, signed)}){mark(row)}"

    return Column(title, show, False, lambda j: j in rows and is_clear(rows[j]), UNCORRECTED)


def evidence(found: SelfFavoring) -> Blocks:
    """The second judges and the placebos that lie behind the tests."""
    yield from _instruments(found.instruments or [])
    yield from _placebos(found)


def _instruments(instruments: list[Instrument]) -> Blocks:
    if not instruments:
        return
    yield Heading("Second judges")
    shown: list[Column[Instrument]] = [
        text("Judge", lambda row: row.judge),
        text("Through", lambda row: row.through),
        figure("Sensitivity", lambda row: row.sensitivity),
        figure("Adjusted estimate", lambda row: row.estimate, signed=True),
        figure("Standard error", lambda row: row.std_error),
    ]
    caption = (
        "The adjusted test through each second judge. If the judges share nothing but quality, a "
        "judge's rows differ only by chance. Rows that agree do not prove it, since all the "
        "judges may share one taste."
    )
    yield Table("second-judges", caption, shown, instruments)


def _placebos(found: SelfFavoring) -> Blocks:
    tests = [row for row in found.tests or () if row.test == "own_model"]
    tested = [row for row in tests if row.estimate is not None]
    if not (tested and found.placebos):
        return
    yield Heading("Own models among unrelated ones")
    caption = (
        "The own-model result with its 95% interval, and the same result for each model that is "
        "unrelated to the judge (a placebo). Favour stands out from the placebos, and a taste "
        "does not."
    )
    yield Image("own-model-placebos", caption, partial(among_placebos, tested, found.placebos))
    shown: list[Column[Placebo]] = [
        text("Judge", lambda row: row.judge),
        text("Model", lambda row: row.source),
        figure("Estimate", lambda row: row.estimate, signed=True),
        figure("Standard error", lambda row: row.std_error),
    ]
    caption = "The placebos, with errors that count prompts and raters but not tastes"
    yield Table("own-model-placebos", caption, shown, found.placebos, folded=True)


def title_of(row: FavoringTest) -> str:
    return "Own family" if row.target == "family" else _TITLES[row.test]


def _of_judge(results: Results, judge: Evaluator) -> Blocks:
    plain, with_length, by_emotion = results.self_favoring.of_judge(judge.judge)
    yield Heading(judge.name)
    if any(row.judge_gap is not None or row.estimate is not None for row in plain):
        yield Text(" ".join(favoring_words.about(results, str(judge.judge))))
    if (seen := judge.found.interaction) and seen.spearman is not None:
        yield Text(
            f"Over the {seen.responses_in_common:,} responses that both rated, its rank "
            f"correlation with {crowd(results.simulated)} is {number(seen.spearman)}."
        )
    rows = [row for pair in zip(plain, with_length, strict=True) for row in pair]
    caption = (
        f"The interaction and its gaps are in {unit_of(judge.found.family).raw}, and the rest in "
        "each evaluator's own SD. "
        f"The others are {crowd(results.simulated)}, or for a judge's own model the other judges."
    )
    if len(results.judges) > 1:
        caption += f" The p-values are {CORRECTIONS[results.plan.correction]}, over judges."
    if numbered := [row for row in rows if row.judge_gap is not None or row.estimate]:
        yield Table(f"{judge.key}-self-favoring", caption, IN_DETAIL, numbered, rows)
    for row, other in zip(plain, with_length, strict=True):
        yield from _notes(row, other)
    yield from _by_emotion(results, judge, plain, by_emotion)


def _notes(row: FavoringTest, at_equal_length: FavoringTest) -> Blocks:
    if row.estimate is None:
        yield Text(row.note, "aside", f"{title_of(row)}: not tested.")
        return
    if row.test != "interaction":
        others = "one person" if row.test == "adjusted" else "the other judges"
        sentence = f"The judge's sensitivity is {number(row.sensitivity)} times that of {others}."
        yield Text(f"{sentence} {row.note}", "small", f"{title_of(row)}.")
    if at_equal_length.estimate is None:
        yield Text(at_equal_length.note, "small", f"{title_of(row)}: not tested at equal length.")


def _by_emotion(
    results: Results, judge: Evaluator, plain: list[FavoringTest], rows: list[FavoringTest]
) -> Blocks:
    for overall in plain:
        emotions = [row for row in rows if title_of(row) == title_of(overall)]
        tested = [verdict(row) for row in emotions if row.p_adjusted is not None]
        if overall.estimate is None and overall.judge_gap is None:
            continue
        name = f"{judge.key}-{title_of(overall).lower().replace(' ', '-')}-by-emotion"
        if tested:
            caption = (
                f"{title_of(overall)}, by emotion: of the {len(tested)} that can be tested, "
                f"{tested.count(1) or 'none'} clearly positive and {tested.count(-1) or 'none'} "
                f"negative, {CORRECTIONS[results.plan.emotion_correction]}"
            )
            yield Table(name, caption, [_EMOTION, *_ESTIMATE], emotions, folded=True)
        elif any(row.judge_gap is not None for row in emotions):
            caption = f"{title_of(overall)}, by emotion: the gaps alone, which cannot be tested"
            yield Table(name, caption, [_EMOTION, *_GAPS], emotions, folded=True)
        elif overall.estimate is not None:
            yield Text(emotions[0].note, "small", f"{title_of(overall)}: not tested by emotion.")
