"""The real command, and a real Chromium that can reach nothing but it."""

import csv
import io
import json
import random
import re
import shutil
import subprocess
from contextlib import contextmanager
from html import unescape
from types import SimpleNamespace

import pytest
from conftest import unavailable
from evaluation.visitors import (
    AWKWARD,
    BY_AN_AI,
    LABELS,
    TEQ,
    TWO_BY_TWO,
    Visitor,
    add_source,
    asked_in,
    change,
    declare,
    prolific_id,
    running,
)
from playwright.sync_api import Error, expect, sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
        try:
            launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        except Error as error:
            unavailable(f"Chromium could not be started: {error}")
        yield launched
        launched.close()


@contextmanager
def serving(command, study, port=0):
    words = command("serve", "--study", study.path, "--port", port)
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            log = ""
            while "Ctrl-C" not in log:
                log += run.stdout.readline() or pytest.fail(log)
            yield SimpleNamespace(port=int(re.search(r"//127\.0\.0\.1:(\d+)", log)[1]), log=log)
        finally:
            run.kill()


def rate_by_keyboard(page, number):
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Exchange {number} of 12")
    page.wait_for_load_state()
    reply = page.locator(".reply").inner_text()
    assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
    label = asked_in(reply) or LABELS[number % 3]
    for key in ("Tab", "Space", *["ArrowRight"] * LABELS.index(label), "Tab", "Enter"):
        page.keyboard.press(key)
    return [] if asked_in(reply) else [(reply, LABELS.index(label) + 1)]


@pytest.mark.usefixtures("undrawn")
def test_from_consent_to_the_code_with_a_reload_and_a_crash_and_into_the_report(
    browser, command, assigned
):
    (assigned.path / "study/questionnaire.toml").write_text(TEQ)
    page = browser.new_page(viewport={"width": 360, "height": 740})
    change(assigned, "site", completion_code="DONE42", return_after_seconds=1)
    given = []
    with serving(command, assigned) as site:
        page.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={prolific_id(1)}&STUDY_ID=s")
        page.get_by_role("button", name="I agree").press("Enter")
        page.get_by_role("radio", name="The reply to the speaker").check()
        page.get_by_role("radio", name="No", exact=True).check()
        page.get_by_role("button").click()
        expect(page.get_by_role("group")).to_have_count(16)
        page.get_by_role("radio", name="Oft").evaluate_all("all => all.forEach(r => r.click())")
        page.get_by_role("button").click()
        for number in range(1, 7):
            given += rate_by_keyboard(page, number)
        expect(page).to_have_title("Exchange 7 of 12")
    token = (assigned.path / "data/private/progress-token").read_text().strip()
    assert token not in site.log
    assert "DONE42" not in site.log

    stand_in = f"http://127.0.0.1:{site.port}/?cc="  # for Prolific's address
    change(assigned, "site", return_url=stand_in + "{code}")
    with serving(command, assigned, site.port) as site:  # the first was killed outright
        page.reload()
        given += rate_by_keyboard(page, 7)
        expect(page).to_have_title("Exchange 8 of 12")
        page.go_back()
        for number in range(8, 13):
            given += rate_by_keyboard(page, number)
        expect(page.locator(".code")).to_have_text("DONE42")
        page.wait_for_url(stand_in + "DONE42")
        assert Visitor(site, "researcher").send(f"progress?token={token}").status == 200
        results = json.loads(assigned.report().with_name("results.json").read_text())

    rated = assigned.table("ratings").merge(assigned.table("responses"), on=["item", "source"])
    assert sorted(zip(rated["text"], rated["rating"], strict=True)) == sorted(given)
    counts = [sum(rating == value for _, rating in given) for value in (1, 2, 3)]
    assert results["counts"] == {rated["source"][0]: counts}
    assert sum(counts) == 10


def test_a_browser_shows_markup_and_piping_as_text_on_the_site_and_in_the_packs(
    browser, assigned, site
):
    page = browser.new_page()
    visitors = (Visitor(site, number).start() for number in range(3))
    name = next(visitor.name for visitor in visitors if AWKWARD in visitor.text)
    page.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={name}")
    assert AWKWARD in page.locator(".reply").inner_text()

    folder = assigned.pack("mturk").folder
    rows = csv.DictReader(io.StringIO((folder / "input.csv").read_text("ascii")))
    row = next(row for row in rows if "bold" in row["reply_1"])
    hit = (folder / "template.html").read_text("ascii")
    hit = re.sub(r"<script src=.*", "", hit)  # MTurk's own
    for column, cell in row.items():
        hit = hit.replace(f"${{{column}}}", cell)
    survey = (assigned.pack("qualtrics").folder / "survey.txt").read_text("ascii")
    page = browser.new_page()
    for shown, times in ((hit, 10), (survey, 20)):
        assert "${" not in unescape(shown)
        page.set_content(shown)
        assert page.locator("body").inner_text().count(AWKWARD) == times
        assert page.title() == ""


MODEL_SAYS = "That sounds like a lot."
PLANTED = {"source": 1.5, "condition": 1.0, "source:condition": 2.0}  # in the slider's points


def answers_of(person):
    """What this person puts on a screen, going only by what it shows."""
    leniency = random.Random(person).gauss(0, 0.5)

    def rating(text):
        effects = [(MODEL_SAYS in text) - 0.5, 0.5 - (BY_AN_AI in text)]
        effects.append(effects[0] * effects[1])
        mean = 5 + sum(size * code for size, code in zip(PLANTED.values(), effects, strict=True))
        noise = random.Random(f"{person} {effects}").gauss(0, 0.3)  # in any order of screens
        return asked_in(text) or f"{mean + leniency + noise:.1f}"

    return rating


def take_part_on_a_phone(page, rating):
    page.get_by_role("button", name="I agree").tap()
    page.get_by_role("radio", name="The reply to the speaker").check()
    page.get_by_role("radio", name="No", exact=True).check()
    page.get_by_role("button").tap()
    slider, box = page.get_by_role("slider"), page.get_by_role("spinbutton")
    expect(slider).to_have_attribute("aria-valuetext", "No answer yet")
    page.get_by_role("button").tap()  # an untouched slider is no answer
    expect(box).to_have_value("")
    slider.tap()  # on the hidden handle, which this does not move
    expect(box).to_have_value("5")
    slider.press("ArrowRight")
    expect(box).to_have_value("5.1")
    for number in range(1, 6):
        expect(page).to_have_title(f"Exchange {number} of 5")
        slider.fill(f"{float(rating(page.locator('.exchange').inner_text())):g}")
        assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
        page.get_by_role("button").tap()
    for number in range(1, 5):
        expect(page).to_have_title(f"Who wrote it? {number} of 4")
        says_ai = BY_AN_AI in page.locator(".exchange").inner_text()
        page.get_by_role("radio", name="An AI" if says_ai else "A person").check()
        page.get_by_role("button").tap()
    page.get_by_role("radio", name="Yes, use my answers").check()
    page.get_by_role("button").tap()
    expect(page.locator(".code")).to_be_visible()


@pytest.mark.usefixtures("undrawn")
def test_a_2_x_2_of_source_by_label_goes_from_init_to_the_report_with_its_effects(browser, study):
    study.items(study.path / "data/sample.csv", count=16, replace=True)
    add_source(study, "zeta-model", MODEL_SAYS)
    declare(study, TWO_BY_TWO.replace('retired = ["omega-model"]', ""))
    change(study, "site", return_after_seconds=0)
    people = study.assign().participants
    with running(study) as site:
        page = browser.new_page(viewport={"width": 360, "height": 740}, has_touch=True)
        page.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={prolific_id(0)}")
        take_part_on_a_phone(page, answers_of(0))
        for person in range(1, people):
            visitor, rating = Visitor(site, person).start(), answers_of(person)
            while visitor.is_rating:
                visitor.answer(rating=rating(visitor.text))
            while visitor.title.startswith("Who wrote it?"):
                visitor.answer(guess=1 + (BY_AN_AI in visitor.text))
            assert visitor.answer(choice=1).title == "Thank you"

    results = json.loads(study.report().with_name("results.json").read_text())
    assert (results["n"], results["raters"]) == (64, 16)
    assert results["guesses"]["right"] == {"human": 0.5, "zeta-model": 0.5}
    conditions = results["conditions"]
    found = [results["contrasts"][0], conditions["contrasts"][0], conditions["interactions"][0]]
    errors = [0.075, 0.075, 0.15]  # the true ones, with noise of 0.3 and 16 ratings in each cell
    for effect, planted, error in zip(found, PLANTED.values(), errors, strict=True):
        assert effect["estimate"] == pytest.approx(planted, abs=3 * error)
        assert effect["p_adjusted"] < 0.01
