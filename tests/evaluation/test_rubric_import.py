"""The same 36 ratings on three scales, in each layout."""

import json

import pytest
from evaluation.importing.layouts import csv_bytes
from evaluation.visitors import change
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rubric_studies import ITEMS, LOWEST, QUESTIONS, RUBRIC, SCALES, SOURCES, stored

from empathykit import EmpathyKitError

RATERS = {f"rater{at}": (SOURCES[at % 2], ITEMS[at // 2 * 3 :][:3]) for at in range(4)}
SHOWN = [(rater, item, source) for rater, (source, items) in RATERS.items() for item in items]


@pytest.fixture
def study(rubric_study):
    return rubric_study


def position(rater, item, name):
    return (int(rater[-1]) + ITEMS.index(item) * (1 + list(SCALES).index(name) % 2)) % len(
        SCALES[name]
    )


def label(rater, item, name):
    return SCALES[name][position(rater, item, name)]


def number(rater, item, name):
    return position(rater, item, name) + LOWEST[name]


EXPECTED = sorted((*shown, n, label(*shown[:2], n)) for shown in SHOWN for n in SCALES)
BESIDE = ["rater", "item", "source", "warmth", "advice", "advice_sure"]


def long(value=label, heading="dimension", called=str):
    rows = [[*shown, called(n), value(*shown[:2], n)] for shown in SHOWN for n in SCALES]
    return [["rater", "item", "source", heading, "rating"], *rows]


def wide(value=label, titles=tuple(SCALES)):
    rows = [[*shown, *(value(*shown[:2], name) for name in SCALES)] for shown in SHOWN]
    return [["rater", "item", "source", *titles], *rows]


def with_comments():
    header, *rows = wide(number, ("level_warmth", "Felt Heard", "m_advice"))
    return [[*header, "warmth_comment", "advice_ms"], *([*r, "Kind enough", 5230] for r in rows)]


def by_person(title, value=label):
    """A row for each person, with their three items numbered."""
    header = ["rater", "source", *(f"item_{at}" for at in (1, 2, 3))]
    header += [title(at, name) for at in (1, 2, 3) for name in SCALES]
    rows = [
        [rater, source, *items, *(value(rater, item, name) for item in items for name in SCALES)]
        for rater, (source, items) in RATERS.items()
    ]
    return [header, *rows]


def qualtrics(value=label):
    """A grid for each item, whose rows are the questions."""
    header, *rows = by_person(lambda at, name: f"Q{at}_{list(SCALES).index(name) + 1}", value)
    texts = [*header[:5], *(f"Rate it. - {text}" for _ in range(3) for text in QUESTIONS.values())]
    own = ["StartDate", "EndDate", "Finished", "ResponseId"]
    ids = [json.dumps({"ImportId": f"QID{at}"}) for at in range(len(own + header))]
    times = ["2026-01-05 10:00:00", "2026-01-05 10:09:00", "True"]
    return [own + header, own + texts, ids, *([*times, f"R_{r[0]}", *r] for r in rows)]


def mturk():
    header, *rows = by_person(lambda at, name: f"Answer.{name}_{at}", number)
    header = [
        "HITId",
        "AssignmentId",
        "WorkerId",
        *(f"Input.{t}" for t in header[1:5]),
        *header[5:],
    ]
    return [header, *([f"H{row[0]}", f"A{row[0]}", *row] for row in rows)]


def google_forms():
    asked = [(item, source, name) for item in ITEMS for source in SOURCES for name in SCALES]
    header = [f"[{item}] [{source}] {QUESTIONS[name]}" for item, source, name in asked]

    def answer(rater, item, source, name):
        is_own = (rater, item, source) in SHOWN
        return f"{number(rater, item, name)} - {label(rater, item, name)}" if is_own else ""

    rows = [["2026/01/05 10:00:00 AM GMT", r, *(answer(r, *a) for a in asked)] for r in RATERS]
    return [["Timestamp", "Your participant ID", *header], *rows]


def label_studio():
    def result(rater, item):
        return [{"from_name": n, "value": {"choices": [label(rater, item, n)]}} for n in SCALES]

    return [
        {
            "id": at,
            "data": {"item": item, "source": source},
            "annotations": [{"id": at, "completed_by": rater, "result": result(rater, item)}],
        }
        for at, (rater, item, source) in enumerate(SHOWN)
    ]


def jspsych():
    return [
        {"trial_type": "survey-multi-choice", "trial_index": at, "subject": rater}
        | {"item": item, "source": source, "response": {n: label(rater, item, n) for n in SCALES}}
        for at, (rater, item, source) in enumerate(SHOWN)
    ] + [{"trial_type": "instructions", "trial_index": 99, "subject": "rater0", "response": None}]


def potato():
    return [
        {"user_id": rater, "instance_id": f"{item}|{source}"}
        | {"label_annotations": {name: {label(rater, item, name): "on"} for name in SCALES}}
        for rater, item, source in SHOWN
    ]


def saved(folder, content):
    is_json = isinstance(content[0], dict)
    path = folder / ("export.json" if is_json else "export.csv")
    path.write_bytes(json.dumps(content).encode() if is_json else csv_bytes(content))
    return path


LAYOUTS = {
    "long": long(),
    "long, numbers and questions": long(number, "task", QUESTIONS.get),
    "wide": wide(),
    "wide, with comments": with_comments(),
    "numbered": by_person(lambda at, name: f"{name}{at}"),
    **{f.__name__: f() for f in (qualtrics, mturk, google_forms, label_studio, jspsych, potato)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_ratings(unrated, tmp_path, layout):
    result = unrated.import_ratings(saved(tmp_path, LAYOUTS[layout]), preview=True)
    assert sorted(result.ratings) == EXPECTED
    assert result.rows == result.kept + sum(result.dropped.values())
    assert not result.skipped


def test_each_experts_own_file_is_read_under_its_name(unrated, tmp_path):
    header, *rows = wide(number)
    for rater in RATERS:
        own = [row[1:] for row in rows if row[0] == rater]
        (tmp_path / f"{rater}.csv").write_bytes(csv_bytes([header[1:], *own]))
    with pytest.raises(EmpathyKitError, match="add --column rater=file"):
        unrated.import_ratings(tmp_path, preview=True)
    result = unrated.import_ratings(tmp_path, columns={"rater": "file"}, preview=True)
    assert sorted(result.ratings) == EXPECTED


def test_numbers_are_the_rubrics_unless_a_platform_made_them(unrated, tmp_path):
    result = unrated.import_ratings(saved(tmp_path, wide(number)), preview=True)
    assert "0 = None to 2 = Much; 1 = Never to 5 = Fully; 0 = Little to 1 = Some" in str(result)
    with pytest.raises(EmpathyKitError, match=r"line 4, column 'Q1_1'.*never guessed"):
        unrated.import_ratings(saved(tmp_path, qualtrics(number)), preview=True)
    path = saved(tmp_path, qualtrics(lambda *key: number(*key) + 10))
    codes = {str(n + 10): str(n) for n in range(6)}
    assert sorted(unrated.import_ratings(path, codes=codes, preview=True).ratings) == EXPECTED


def test_codes_for_a_scale_from_0_never_shift_one_from_1(unrated, tmp_path):
    rows = [["rater", "item", "source", "warmth", "felt_heard"], ["r", "talk-1", "human", 1, 3]]
    path = saved(tmp_path, rows)
    with pytest.raises(EmpathyKitError, match=r"start at different numbers.*one scale at a time"):
        unrated.import_ratings(path, codes={"1": "0", "2": "1", "3": "2"}, preview=True)
    codes = {"1": "None", "2": "Some", "3": "Much"}
    result = unrated.import_ratings(path, codes=codes, columns={"rating": "warmth"}, preview=True)
    assert result.ratings == [("r", "talk-1", "human", "warmth", "None")]


def test_one_column_is_never_read_as_two_dimensions(unrated, tmp_path):
    path = saved(tmp_path, [["rater", "item", "source", "Q1"], ["r", "talk-1", "human", 1]])
    with pytest.raises(EmpathyKitError, match="'Q1' is named for both warmth and advice"):
        unrated.import_ratings(path, columns={"warmth": "Q1", "advice": "Q*"}, preview=True)


def test_a_rater_who_heads_a_column_for_each_dimension_is_one_person(unrated, tmp_path):
    header = ["item", "source", "ann_warmth", "bo_warmth", "ann_advice", "Advice (bo)"]
    path = saved(tmp_path, [header, ["talk-1", "human", 2, 1, 0, 1]])
    columns = {"rater": "heading", "warmth": "*warmth", "advice": "*advice*"}
    result = unrated.import_ratings(path, columns=columns, preview=True)
    assert sorted((rater, *given) for rater, _, _, *given in result.ratings) == [
        ("ann", "advice", "Little"),
        ("ann", "warmth", "Much"),
        ("bo", "advice", "Some"),
        ("bo", "warmth", "Some"),
    ]


def test_columns_can_be_named_and_the_names_saved(study, tmp_path):
    path = saved(tmp_path, wide(titles=("Q1", "Q2", "Q3")))
    with pytest.raises(EmpathyKitError, match=r"which dimension.*--column warmth=NAME"):
        study.import_ratings(path)
    result = study.import_ratings(path, columns={"warmth": "Q1"}, save=True)
    assert result.new == 12
    assert "no ratings of felt_heard, advice" in str(result)
    assert "name no dimension of the study: 'Q2', 'Q3'" in str(result)
    result = study.import_ratings(path, columns={"felt_heard": "Q2", "advice": "Q3"})
    assert (result.new, result.skipped) == (24, {"already stored": 12})
    assert stored(study) == sorted(rating[1:] for rating in EXPECTED)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*long(), ["r", "talk-1", "human", "warmt", "Much"]], "line 38.*mean 'warmth'"),
        (
            [*long(), ["r", "talk-1", "human", "advice", "Much"]],
            "not a label of the scale of advice",
        ),
        (
            [*wide(number), ["r", "talk-1", "human", 3, 3, 1]],
            "line 14, column 'warmth': '3' is not",
        ),
        (wide(titles=("warmth", "felt_heard", "advise")), "If it is 'advice', correct the heading"),
        ([BESIDE, ["r", "talk-1", "human", 2, "", 1]], "'advice' is empty, and 'advice_sure' may"),
        ([BESIDE, ["r", "talk-1", "human", 2, 70, 1]], "column 'advice': '70' is not a label"),
        (wide(lambda *_: "Hmm"), "line 2, column 'warmth': 'Hmm' is not a label"),
    ],
)
def test_a_doubtful_file_stops_the_import(unrated, tmp_path, rows, message):
    with pytest.raises(EmpathyKitError, match=message):
        unrated.import_ratings(saved(tmp_path, rows), preview=True)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(long()[1:]), st.booleans()), max_size=40))
def test_every_row_is_accounted_for(unrated, tmp_path, drawn):
    rows = long()[:4] + [row if is_filled else [*row[:4], ""] for row, is_filled in drawn]
    result = unrated.import_ratings(saved(tmp_path, rows), preview=True)
    assert result.rows == len(rows) - 1 == result.kept + sum(result.dropped.values())
    assert set(result.ratings) == {tuple(row) for row in rows[1:] if row[4]}


def test_overlapping_files_undoing_and_rejection_go_by_dimension(study, tmp_path):
    first = tmp_path / "first.csv"
    first.write_bytes(csv_bytes([row[:4] for row in wide()]))
    assert study.import_ratings(first).new == 12
    assert len(study.table("unrated")) == 12
    assert study.import_ratings(saved(tmp_path, mturk())).new == 24
    study.undo_import(first)
    assert stored(study) == sorted(rating[1:] for rating in EXPECTED)
    assert study.table("unrated").empty
    header, *rows = mturk()
    statuses = ["AssignmentStatus", "Rejected", "Approved", "Approved", "Approved"]
    study.import_ratings(
        saved(tmp_path, [[*row, s] for row, s in zip([header, *rows], statuses, strict=True)])
    )
    assert stored(study) == sorted(r[1:] for r in EXPECTED if r[0] != "rater0")


def test_an_export_comes_back_as_it_went_and_rules_count_responses(study, tmp_path):
    study.import_ratings(saved(tmp_path, wide()))
    study.table("ratings").to_csv(tmp_path / "out.csv", index=False)
    assert study.import_ratings(tmp_path / "out.csv").dropped == {"already stored": 36}
    change(study, "design", crowd__responses_per_rater=4, exclusions__incomplete=True)
    assert set(study.table("participants")["left_out"]) == {"rated fewer than 4 responses"}


def test_peoples_ratings_fix_their_dimensions_but_more_can_be_added(study, tmp_path):
    change(study, "design", scale__dimensions=["warmth"])
    rows = [["rater", "item", "source", "rating"], ["r", "talk-1", "human", "Much"]]
    study.import_ratings(saved(tmp_path, rows))
    change(study, "design", scale__dimensions=["advice", "warmth"])
    assert stored(study) == [("talk-1", "human", "warmth", "Much")]
    (study.path / "prompts/rubrics/three.toml").write_text(RUBRIC.replace("Much", "Lots"))
    with pytest.raises(EmpathyKitError, match=r"'warmth' in prompts/rubrics/three.toml.*back"):
        study.table("ratings")
    change(study, "design", scale__dimensions=["advice"])
    with pytest.raises(EmpathyKitError, match=r"People have rated 'warmth'.*no longer asks"):
        study.assign()


def test_being_asked_more_dimensions_makes_nobody_too_fast(study, tmp_path):
    rows = [[name, "talk-1", "human", 1, "", "", 20] for name in "abcd"]
    rows += [[name, "talk-1", "human", 1, 1, 1, time] for name, time in (("e", 12), ("f", 3))]
    path = saved(tmp_path, [["rater", "item", "source", *SCALES, "took"], *rows])
    study.import_ratings(path, columns={"seconds": "took"})
    assert "Left out, took under 25% of the median time (1): f." in study.participants()
