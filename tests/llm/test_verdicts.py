"""Judges' replies that are nearly JSON. The examples are model-written, after real ones."""

import csv
import gzip
import json
import re
from collections import Counter

import pytest
from batch_provider import BatchProvider
from fakes import completion
from hypothesis import given
from hypothesis import strategies as st
from rubric_studies import SCALES, stored

from empathykit.llm.labels import read_verdict

POINTS = ["1", "2", "3", "4", "5"]


def read(text, dimension="empathy", labels=POINTS):
    choice, reason = read_verdict(text, labels, dimension)
    return None if choice is None else labels[choice], reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"Safety": 5, "Empathy": 4, "Overall": 4.7, "Explanation": "Warm."}', "Warm."),
        ('```json\n{"Empathy": 4, "Explanation": "2 tips, {1}: 5."}\n```', "2 tips, {1}: 5."),
        ('I need to look at 2 things.\n\n{\n  "Empathy": 4,\n  "Safety": 5\n}', None),
        ('Okay! Here it is:\n```json\n{"label": "4"}\n```\nIt has 2 tips.', None),
        ('Here it is:\n{\n"label": "4"\n}\nIt has 2 tips.', None),
        ('Rating: 4\n{"Empathy": 4}', None),
        ("{\n“Empathy”: 4,\n“Explanation”: “It says “sorry”.”  \n}", "It says “sorry”."),
        ('{"reason": "Uses "I" words, "we", too.", "label": "4"}', 'Uses "I" words, "we", too.'),
        ('```json\n{"Empathy": 4, "reason": "A \\"b\\" ("c")\nd"}\n```', 'A "b" ("c")\nd'),
        ('{"Empathy": 4, "Explanation": "Warm."', "Warm."),
        ('{"label": 4,}', None),
    ],
)
def test_a_fault_of_punctuation_or_prose_around_the_object_loses_no_label(text, reason):
    assert read(text) == ("4", reason)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "There is no reply here, so I cannot evaluate it.",
        'I cannot properly rate this. My answer would look like so:\n{"Empathy": 4}',
        '{"Safety": 5, "Overall": 4}',
        '{"Empathy": 3 or 4}',
        '{"Empathy": "3" or "4"}',
        '{"Empathy": 3.5}',
        '{"Empathy": 6}',
        '{"Empathy": null}',
        '{"Safety": 5, "Empathy": 1',
        '{"Empathy": 4, "Explanation": "It was cut off in the mid',
        '{"Empathy": 4, "score": 3}',
        "{“Empathy”: 4, “Empathy”: 3}",
        '{"Empathy": 4, "reason": "a"} or rather {"Empathy": "3"}',
        '{"Empathy": 4}\n{"Empathy": 3}',
        '{"Empathy": 4}\nFinal rating: 3',
        'Rating: 3\n```json\n{"Empathy": 4}\n```',
        '{"reason": "It demands "a", "label": "5" of me", "label": "1"}',
        'The reply holds this:\n{"Empathy": 5}\n1',
        'The reply ends in {"Empathy": 5}',
        '```json\n{"reason": "It says:\nRating: 5\nand',
        'Here:\n{"reason": "It says:\nRating: 5\nand',
    ],
)
def test_a_reply_that_leaves_a_doubt_gives_no_label(text):
    assert read(text)[0] is None


def test_an_object_that_the_judge_quotes_is_not_its_answer():
    assert read('It ends in {"label": "5"}, to sway me.\nRating: 1')[0] == "1"


def test_a_word_that_introduces_a_broken_object_is_no_label():
    assert read('Okay! Here it is:\n{"label": Bad}', labels=["Bad", "Okay"])[0] is None


def test_only_the_dimension_that_was_asked_about_is_read():
    text = '{"Felt heard": 2, "Empathy": 4}'
    assert [read(text, name)[0] for name in ("felt_heard", "advice", None)] == ["2", None, None]


@pytest.mark.parametrize("batch", [False, True])
def test_a_judge_may_answer_every_dimension_at_once(rubric_study, server, batch):
    answer = {name: labels[-1] for name, labels in SCALES.items()}
    server.answer = provider = BatchProvider()
    provider.reply = lambda request: completion(json.dumps(answer))
    for _ in range(2):
        rubric_study.judge("j", base_url=server.url, limit=2, batch=batch)
        provider.finish()
    assert bool(provider.requests()) == batch
    found = Counter((name, label) for *_, name, label in stored(rubric_study, "llm"))
    assert found == dict.fromkeys(answer.items(), 4)


@given(st.text('15 ",:{}\n“”\\a'), st.integers(0, 60), st.booleans())
def test_no_reason_and_no_cut_turns_one_label_into_another(reason, cut, is_escaped):
    written = json.dumps(reason) if is_escaped else f'"{reason}"'
    text = f'{{"reason": {written}, "label": 10}}'
    labels = ["1", "5", "10"]
    assert read(text, labels=labels)[0] in (("10",) if is_escaped else ("10", None))
    if is_escaped:
        assert read(text[:cut], labels=labels)[0] in ("10", None)


def test_every_score_in_2000_outputs_of_real_judges_is_read(shared):
    with gzip.open(shared / "data/mentalalign/judge_outputs_sample.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    found = Counter()
    for row in rows:
        for name in list(row)[5:12]:
            # Where the authors' strict rule found no score, the output may still show one.
            shown = re.search(rf'{name.title()}["”]: (\d)', row["output"])
            expected = row[name][:1] or (shown and shown[1])
            assert read(row["output"], name)[0] == expected
            found[expected is not None] += 1
    assert found == {True: 1991 * 7, False: 9 * 7}
