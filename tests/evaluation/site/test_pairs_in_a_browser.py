"""A study of pairs, from `init` through Chromium to the report."""

import random
import re

from evaluation.browsers import PHONE, chromium
from evaluation.visitors import add_source, asked_in, change, prolific_id, running
from fakes import completion
from pair_studies import finish
from playwright.sync_api import expect

import empathykit

WARM = "That must have meant a lot to you."


def choose_by_keyboard(browser, site, number):
    """Always takes the warm reply."""
    page = browser.new_page(**PHONE)
    page.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID={prolific_id(number)}")
    page.get_by_role("button", name="I agree").click()
    page.get_by_label("Two replies to one speaker").check()
    page.get_by_label("No", exact=True).check()
    page.get_by_role("button").click()
    for screen in range(1, 8):
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Exchange {screen} of 7")
        page.wait_for_load_state()
        texts = page.locator(".reply").all_inner_texts()
        label = asked_in(" ".join(texts)) or ("Reply A" if WARM in texts[0] else "Reply B")
        downs = ["ArrowDown"] * ["Reply A", "About the same", "Reply B"].index(label)
        for key in ("Tab", "Space", *downs, "Tab", "Enter"):
            page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you")


def test_a_study_of_pairs_from_init_to_the_report(tmp_path, server, undrawn, page_of):
    study = empathykit.Study.init(tmp_path / "study")
    design = study.path / "study/design.toml"
    design.write_text(design.read_text("utf-8").replace("# [pairs]", "[pairs]"), "utf-8")
    # People who answer at a script's pace would be left out as too fast.
    change(study, "design", exclusions__faster_than=0)
    change(study, "design", crowd__responses_per_rater=5, crowd__overlap=2)
    change(study, "site", return_url="")
    for name in ("generation/models.toml", "evaluation/judges.toml"):
        (study.path / name).write_text("")
    study.items(study.path / "data/sample.csv", count=20)
    add_source(study, "warm-model", WARM)
    assert study.assign().participants == 12

    chance = random.Random(0)

    def mostly_warm(first, _):
        warm, other = ["Reply A", "Reply B"][:: 1 if WARM in first else -1]
        return chance.choices([warm, "About the same", other], [8, 1, 1])[0]

    with running(study) as site:
        with chromium() as browser:
            choose_by_keyboard(browser, site, 1)
        for number in range(2, 13):
            finish(site, number, mostly_warm)

    def judging(request):
        first = re.search(r"(?m)^Reply A: .*", request["messages"][-1]["content"])[0]
        return completion("A" if (WARM in first) == (chance.random() < 0.8) else "B")

    server.answer = judging
    study.judge("a-judge", base_url=server.url, concurrency=1)
    status = study.status()
    assert status.ratings == {"human": 60, "a-judge": 40}
    assert status.next.startswith("empathykit report")

    table = study.table("comparisons").query("rater_kind == 'human'")
    winners = table.apply(lambda row: row.get(row["choice"], "tie"), axis=1)
    assert winners.head(5).eq("warm-model").all()
    results, text = page_of(study.report())
    (found,) = results["people"]["sources"]
    tally = [winners.eq(name).sum() for name in ("warm-model", "tie", "human")]
    assert [found["observed"][name] for name in ("wins", "ties", "losses")] == tally
    assert found["win_rate"]["conf_low"] > 0.5
    assert results["judges"]["a-judge"]["n"] == 40
    assert "People preferred warm-model to human" in text
