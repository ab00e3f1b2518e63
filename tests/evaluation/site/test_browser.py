"""The real command, behind Caddy, in Chromium and Firefox."""

import csv
import io
import json
import os
import random
import re
import shutil
import ssl
import subprocess
from contextlib import closing, contextmanager
from html import unescape
from http.client import HTTPSConnection
from pathlib import Path
from types import SimpleNamespace

import pytest
from evaluation.browsers import (
    PHONE,
    ChromiumTab,
    FirefoxTab,
    axe_faults,
    behind_caddy,
    chromium,
    free_port,
)
from evaluation.visitors import (
    AWKWARD,
    BY_AN_AI,
    LABELS,
    TEQ,
    TOKEN,
    TWO_BY_TWO,
    Visitor,
    add_source,
    asked_in,
    change,
    declare,
    prolific_id,
    running,
)
from fakes import write_csv
from playwright.sync_api import expect

from empathykit.evaluation.site.guards import EntryLimit

ARABIC = Path(__file__).with_name("arabic")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextmanager
def serving(command, study, port):
    words = command("serve", "--study", study.path, "--port", port)
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            log = ""
            while "Ctrl-C" not in log:
                log += run.stdout.readline() or pytest.fail(log)
            yield SimpleNamespace(log=log)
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
    browser, command, assigned, tmp_path
):
    (assigned.path / "study/questionnaire.toml").write_text(TEQ)
    page, port, given = browser.new_page(**PHONE), free_port(), []
    with behind_caddy(port, tmp_path) as caddy:
        stand_in = f"{caddy.url}?cc="  # for Prolific's address
        change(assigned, "site", completion_code="DONE42", return_after_seconds=1)
        change(assigned, "site", return_url=stand_in + "{code}")
        with serving(command, assigned, port) as site:
            page.goto(f"{caddy.url}?PROLIFIC_PID={prolific_id(1)}&STUDY_ID=s")
            page.get_by_role("button", name="I agree").press("Enter")
            page.get_by_role("radio", name="The reply to the speaker").check()
            page.get_by_role("radio", name="No", exact=True).check()
            page.get_by_role("button").click()
            expect(page.get_by_role("group")).to_have_count(16)
            page.get_by_role("radio", name="Oft").evaluate_all("a => a.forEach(r => r.click())")
            page.get_by_role("button").click()
            for number in range(1, 7):
                given += rate_by_keyboard(page, number)
            expect(page).to_have_title("Exchange 7 of 12")
            page.wait_for_load_state()
            assert axe_faults(page) == {}
        token = (assigned.path / "data/private/progress-token").read_text().strip()
        assert token not in site.log
        assert "DONE42" not in site.log

        with page.expect_response(lambda reply: reply.status == 502):
            given += rate_by_keyboard(page, 7)  # sent after the site was killed outright
        with serving(command, assigned, port) as site:
            page.reload()  # which sends it again
            expect(page).to_have_title("Exchange 8 of 12")
            page.go_back()
            for number in range(8, 13):
                given += rate_by_keyboard(page, number)
            expect(page.locator(".code")).to_have_text("DONE42")
            page.wait_for_url(stand_in + "DONE42")
            assert page.goto(f"{caddy.url}progress?token={token}").status == 200
            results = json.loads(assigned.report().with_name("results.json").read_text())

    assert "remote_ip" not in caddy.log
    rated = assigned.table("ratings").merge(assigned.table("responses"), on=["item", "source"])
    assert sorted(zip(rated["text"], rated["rating"], strict=True)) == sorted(given)
    counts = [sum(rating == value for _, rating in given) for value in (1, 2, 3)]
    assert results["counts"] == {rated["source"][0]: counts}
    assert sum(counts) == 10


def test_caddy_passes_on_each_address_and_the_cookie_is_secure(site, tmp_path, monkeypatch):
    addresses = []
    monkeypatch.setattr(EntryLimit, "admit", lambda _, address, at: not addresses.append(address))
    with behind_caddy(site.port, tmp_path) as caddy:
        for number, address in enumerate(["127.0.0.2", "127.0.0.3"]):
            trust = ssl.create_default_context(cafile=caddy.root)
            client = HTTPSConnection(
                "127.0.0.1", caddy.port, context=trust, source_address=(address, 0)
            )
            with closing(client):
                form = f"PROLIFIC_PID={prolific_id(number)}&consent=yes"
                client.request("POST", "/consent", form, {"X-Forwarded-For": "192.0.2.1"})
                assert "Secure" in client.getresponse().headers["Set-Cookie"]
    assert addresses == ["127.0.0.2", "127.0.0.3"]  # and not what the client claimed


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("browser"))
    else:
        with closing(FirefoxTab(tmp_path)) as firefox:
            yield firefox


@pytest.fixture
def arabic(empty_study, tmp_path):
    """People's replies are in Arabic, and the model's in English."""
    study = empty_study
    shutil.copytree(ARABIC, study.path / "study", dirs_exist_ok=True)
    texts = ["انتقل صديقي إلى London.", "أشعر بالوحدة منذ 3 أسابيع!", "OK، هذا صعب. هل نتحدث؟"]
    rows = [(at, ("sad", "proud")[at % 2], *(f"{at}) {t}" for t in texts)) for at in range(16)]
    header = ("id", "emotion", "situation", "utterance", "reply")
    study.items(write_csv(tmp_path / "prompts.csv", [header, *rows]))
    add_source(study, "zeta-model", "I'm so sorry. Shall we talk about it for 5 minutes?")
    return study


def text_of(tab, selector):
    return tab.evaluate(f"document.querySelector('{selector}')?.innerText")


def left_edges(tab, selector, *parts):
    """Where each part of an element's text begins on the screen."""
    return tab.evaluate(
        f"""{json.dumps(parts)}.map(part => {{
            const text = document.querySelector('{selector}').firstChild, range = new Range();
            range.setStart(text, text.data.indexOf(part));
            range.setEnd(text, text.data.indexOf(part) + part.length);
            return range.getBoundingClientRect().left;
        }})"""
    )


def look(tab, tmp_path, name):
    """Checks the screen, and with SCREENSHOTS=1 leaves a picture of it in the test's folder."""
    assert not tab.evaluate("document.documentElement.scrollWidth > innerWidth"), name
    if isinstance(tab, ChromiumTab):  # the rules are the same in any browser
        assert axe_faults(tab) == {}, name
    if os.environ.get("SCREENSHOTS"):
        number = len(list(tmp_path.glob("*.png")))
        (tmp_path / f"{number:02} {name}.png").write_bytes(tab.screenshot())


def test_an_arabic_study_on_a_phone_behind_https_is_mirrored_and_accessible(tab, arabic, tmp_path):
    arabic.assign()
    with running(arabic) as site, behind_caddy(site.port, tmp_path) as caddy:
        tab.goto(caddy.url)
        look(tab, tmp_path, "a notice")
        tab.type("input", prolific_id(1))
        tab.submit()
        look(tab, tmp_path, "consent")
        minutes, currency, pay, label = left_edges(tab, "li", "10", "GBP", "1.50", "الأجر")
        assert minutes < currency < pay < label
        tab.submit()
        assert [(c["secure"], c["httpOnly"]) for c in tab.cookies()] == [(True, True)]

        tab.click("[value='1']")
        tab.submit()
        tab.reload()  # which does not use the second try
        assert "يساعدك" in text_of(tab, "fieldset .problem")
        look(tab, tmp_path, "the tutorial, with a hint")
        tab.submit()
        tab.go_back()
        assert "الإجابات الصحيحة" in text_of(tab, "main")
        look(tab, tmp_path, "the right answers")
        tab.submit()
        look(tab, tmp_path, "a questionnaire")
        for item in ("q1", "q2"):
            tab.click(f"[name={item}][value='3']")
        tab.submit()

        minus, five = left_edges(tab, ".number", "-", "5")
        assert minus < five
        directions = {}
        for _ in range(5):
            reply = text_of(tab, ".reply")
            runs = tab.evaluate("getComputedStyle(document.querySelector('.reply')).direction")
            tab.click("[type=range]", across=0.78)  # the low end is on the right
            assert tab.evaluate("document.querySelector('[type=number]').value") == "-3"
            if asked := re.search("«\u2068?(-?[0-9])", reply):
                tab.type("[type=number]", asked[1])
            if runs not in directions.values():
                look(tab, tmp_path, f"a reply from {runs}")
            directions[reply] = runs
            tab.submit()
        assert {("sorry" in reply, runs) for reply, runs in directions.items()} == {
            (True, "ltr"),
            (False, "rtl"),
        }
        look(tab, tmp_path, "a guess")
        for _ in range(4):
            tab.click("[type=radio]")
            tab.submit()
        look(tab, tmp_path, "the debriefing")
        tab.click("[type=radio]")
        tab.submit()
        assert text_of(tab, ".code") == "7C-DONE"
        look(tab, tmp_path, "the code")

        tab.goto(f"{caddy.url}progress")
        look(tab, tmp_path, "the token")
        tab.type("input", TOKEN)
        tab.submit()
        assert "1 of 16 lists are filled" in text_of(tab, "main")
        look(tab, tmp_path, "progress")
    assert arabic.table("ratings")["rating"].tolist() == [-3] * 4
    assert arabic.table("participants")[["failed_checks", "chatbots"]].values.tolist() == [[0, 4]]


def test_a_pair_is_stacked_on_a_phone_and_starts_on_the_right_in_arabic(browser, arabic, tmp_path):
    declare(arabic, '[pairs]\nquestion = "أي الردين أكثر تعاطفا؟"').assign()
    tab = ChromiumTab(browser)
    with running(arabic) as site:
        visitor = Visitor(site, 1).consent()
        link = f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={visitor.name}"
        tab.goto(link)
        look(tab, tmp_path, "the tutorial of pairs")
        word, colon = left_edges(tab, "main p + p", "three", ":")  # which is not translated
        assert word < colon
        while not visitor.is_rating:
            visitor.answer(q1=1, q2=1)
        tab.goto(link)
        look(tab, tmp_path, "a pair")
        first, second = (each.bounding_box() for each in tab.page.locator(".reply").all())
        assert first["y"] + first["height"] < second["y"]
        tab.page.set_viewport_size({"width": 1000, "height": 740})
        for part in (".reply", "label"):
            lefts = [each.bounding_box()["x"] for each in tab.page.locator(part).all()]
            assert lefts[0] > lefts[-1]


def test_a_preview_of_arabic_conversations_in_english_pages_is_accessible(
    browser, empty_study, tmp_path
):
    talk = "Seeker: أشعر بالوحدة!\nSupporter: هذا صعب.\nSeeker: Thanks!\nSupporter: هل نتحدث؟"
    rows = [("id", "source", "conversation"), *((at, "human", f"{talk} {at}") for at in range(10))]
    change(empty_study, "design", scale__rubric="empathetic-dialogues")
    empty_study.items(write_csv(tmp_path / "talks.csv", rows))
    empty_study.assign()
    tab = ChromiumTab(browser)
    with running(empty_study, preview=True) as site:
        tab.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={Visitor(site, 1).start().name}")
        mark, word = left_edges(tab, "dd.seeker", "!", "أشعر")
        assert mark < word
        assert len({each.bounding_box()["x"] for each in tab.page.locator(".seeker").all()}) == 1
        look(tab, tmp_path, "a conversation under a rubric")
        tab.goto(f"http://127.0.0.1:{site.port}/progress")
        look(tab, tmp_path, "no progress")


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
