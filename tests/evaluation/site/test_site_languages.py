"""Studies in other languages, on the site and in the packs."""

import html
import json
import re

import pytest
from evaluation.visitors import Visitor, asked_in, change, running
from fakes import write_csv

from empathykit.evaluation.direction import direction_of, marked
from empathykit.evaluation.materials import filled
from empathykit.study.store import Store

PAY = "\N{FIRST STRONG ISOLATE}GBP 1.50\N{POP DIRECTIONAL ISOLATE}"


def screens(site):
    """For each screen: whether it is an attention check, and its headings with their texts."""
    visitor, found = Visitor(site, 1).start(), []
    while visitor.is_rating:
        lines = re.findall(r"<dt>(.*?)</dt>\s*<dd.*?>(?:<bdi>)?([^<]*)", visitor.page)
        found.append((bool(asked_in(visitor.text)), dict(lines)))
        visitor.rate(1)
    return found


def test_a_language_tag_gives_the_direction():
    right_to_left = ["ar", "AR-eg", "he", "fa_IR", "ur", "ckb", "ku-Arab", "pa-Arab-PK", "ar-001"]
    assert {direction_of(tag) for tag in right_to_left} == {"rtl"}
    assert {direction_of(tag) for tag in ("en", "ku", "arn", "ar-Latn", "zh-Hant", "?")} == {"ltr"}


def test_only_a_value_that_runs_the_other_way_is_isolated():
    assert filled("الدقائق {minutes} {pay}", minutes=10, pay="GBP 1.50") == f"الدقائق 10 {PAY}"
    assert filled("Choose {label}.", label="جيد") == "Choose \u2068جيد\u2069."
    assert filled("{minutes} {pay} {other}", minutes=10, pay="GBP 1.50") == "10 GBP 1.50 {other}"


def test_a_text_runs_the_way_of_most_of_its_words_whatever_its_first():
    assert marked("ChatGPT لا يفهمني.", "ltr") == "\N{RIGHT-TO-LEFT MARK}ChatGPT لا يفهمني."
    assert marked("شكرا means thanks.", "rtl") == "\N{LEFT-TO-RIGHT MARK}شكرا means thanks."
    assert marked("OK، شكرا", "rtl")[0] == "\N{RIGHT-TO-LEFT MARK}"
    for text in ("", "1) لا يفهمني ChatGPT", "Thank you.", "OK، شكرا"):
        assert marked(text, "ltr") == text


def test_an_arabic_study_is_mirrored_and_names_its_emotions_on_the_site_and_in_the_packs(assigned):
    stored = {item.emotion for item in Store(assigned.path).load().items.values()}
    names = {emotion: f"شعور {at}" for at, emotion in enumerate(sorted(stored | {"annoyed"}))}
    change(assigned, "site", language="ar", emotions=names)
    (assigned.path / "study/consent.md").write_text(
        "# موافقة\n المدة والأجر {minutes} {pay}", "utf-8"
    )
    packs = {name: assigned.pack(name).folder for name in ("qualtrics", "mturk", "label-studio")}
    with running(assigned) as site:
        consent = Visitor(site, 1).arrive().page
        assert '<html lang="ar" dir="rtl">' in consent
        assert PAY in consent
        assert {lines["The speaker feels"] for _, lines in screens(site)} <= set(names.values())
        assert '<html lang="en">' in Visitor(site, 0).send("progress").page
    assert set(assigned.table("ratings")["emotion"]) <= stored

    def read(name, file):
        return html.unescape((packs[name] / file).read_text("utf-8"))

    survey = read("qualtrics", "survey.txt")
    texts = re.findall(r"\[\[ID:\w+\]\]\n(.*)", survey)
    assert all(text.startswith('<div dir="rtl"') and text.endswith("</div>") for text in texts)
    assert survey.count('<span dir="auto">شعور') == read("mturk", "input.csv").count("شعور") == 72
    assert 'dir="rtl"' in read("mturk", "template.html")
    assert "direction: rtl" in read("label-studio", "config.xml")
    assert PAY in survey
    assert PAY in read("label-studio", "instructions.html")
    tasks = json.loads((packs["label-studio"] / "tasks.json").read_bytes())
    assert {task["data"]["emotion"] for task in tasks} <= set(names.values())

    change(assigned, "site", emotions={"afriad": "خائف"})
    assert "has no name for" in " ".join(assigned.pack("qualtrics").warnings)


@pytest.mark.parametrize("is_older", [False, True])
def test_an_attention_check_has_the_same_lines_as_any_other_screen(assigned, is_older):
    if is_older:
        path = assigned.path / "study/site.toml"
        path.write_text(re.sub(r'emotion = "annoyed"|\[emotions\]\n', "", path.read_text()))
    with running(assigned) as site:
        found = screens(site)
    assert sum(is_check for is_check, _ in found) == 2
    assert len({tuple(lines) for _, lines in found}) == 1


def test_nor_has_it_lines_that_the_prompts_lack(empty_study, tmp_path):
    rows = [(f"I lost key {number}.", "How annoying.") for number in range(10)]
    empty_study.items(write_csv(tmp_path / "own.csv", [("utterance", "reply"), *rows]))
    empty_study.assign()
    with running(empty_study) as site:
        assert {tuple(lines) for _, lines in screens(site)} == {("The speaker says", "The reply")}
