import hashlib
import json
import shutil

import pytest
from evaluation.visitors import add_source
from interruptions import interrupted
from planning.studies import change, laid_out, rate

from empathykit import EmpathyKitError, Study
from empathykit.io.results import plain
from empathykit.planning.preregistration.versions import adherence
from empathykit.render import folder
from empathykit.study.settings import Settings
from empathykit.study.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")
DESIGN, PLAN, FROZEN = "study/design.toml", "analysis/plan.toml", "preregistration/frozen.json"


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """With responses from `a`, and the power of its ten raters for each source."""
    study = laid_out(tmp_path_factory.mktemp("planned") / "study", "")
    change(study, DESIGN, "crowd", responses_per_rater=8)
    study.items(study.path / "data/sample.csv")
    add_source(study, "a")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folder, "saved", lambda _: dict.fromkeys(("svg", "png", "pdf"), b""))
        study.power(1, runs=2)
    return study


@pytest.fixture
def study(planned, tmp_path):
    return Study(shutil.copytree(planned.path, tmp_path / "study"))


def account(study):
    return plain(adherence(Settings.load(study.path), Store(study.path).load()))


def changes(study):
    return {row["name"]: (row["planned"], row["actual"]) for row in account(study)["changes"]}


def test_the_draft_has_the_design_exclusions_analysis_power_and_hashes(study):
    change(study, DESIGN, None, title="<b>Mine</b> *now*")
    change(study, DESIGN, "exclusions", straight_lining=True)
    assert account(study) is None
    done = study.preregister()
    text = done.draft.read_text()
    (version,) = json.loads((study.path / FROZEN).read_text())["versions"]
    assert set(version["hashes"]) == {"design", "exclusions", "analysis", "power"}
    for name, part in version["parts"].items():
        own = hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()
        assert version["hashes"][name] == own
        assert own in text
    wanted = (
        "64 prompts",
        "each have 10 raters",
        "the same rating",
        "Holm",
        "Monte Carlo interval",
    )
    assert all(words in text for words in (*wanted, done.sha256, r"&lt;b&gt;Mine&lt;/b&gt; \*now"))
    assert not done.notes


def test_a_study_that_keeps_to_the_plan_is_said_to(study, tmp_path):
    study.preregister()
    assert changes(study) == {"raters of human": (10, 0), "raters of a": (10, 0)}
    rate(study, tmp_path, ["human", "a"], raters=10)
    change(study, DESIGN, "crowd", hourly_pay=20)
    (study.path / PLAN).write_text('# In other words.\r\ncorrection = "holm"\r\n')
    assert account(study)["followed"]
    assert study.preregister().draft is None


def test_the_report_lists_each_change(study, tmp_path):
    study.preregister()
    rate(study, tmp_path, ["human"], raters=10)
    rate(study, tmp_path, ["a"], raters=7)
    change(study, PLAN, None, correction="none")
    study.preregister(amend="A <reviewer> asked")
    change(study, DESIGN, "exclusions", failed_checks=0)
    (study.path / "study/instructions.md").write_text("Be generous.")
    add_source(study, "late")
    page = study.report()
    results = json.loads(page.with_name("results.json").read_text())
    found = results["preregistration"]
    assert found["followed"] is False
    rows = {row["name"]: (row["planned"], row["actual"], row["reason"]) for row in found["changes"]}
    assert rows.pop("correction") == ("holm", "none", "A <reviewer> asked")
    assert rows.pop("failed_checks") == (1, 0, None)
    assert rows.pop("raters of a") == (10, 7, None)
    assert set(rows) == {"instructions", "source.late"}
    assert "in 5 ways" in " ".join(results["summary"])
    assert "A preregistered power analysis of 2 simulated studies" in results["methods"]
    assert "and departed from it in 5 ways." in results["methods"]
    assert "A &lt;reviewer&gt; asked" in page.read_text()


def test_a_change_needs_an_amendment_which_is_free_before_any_rating(study, tmp_path):
    with pytest.raises(EmpathyKitError, match="no frozen plan"):
        study.preregister(amend="Why")
    first = study.preregister().draft
    first.write_text("My own words")
    frozen = (study.path / FROZEN).read_bytes()
    change(study, PLAN, None, emotion_correction="holm")
    with pytest.raises(EmpathyKitError, match=r"emotion_correction.*--amend"):
        study.preregister()
    assert (study.path / FROZEN).read_bytes() == frozen
    assert "Stricter" in study.preregister(amend="Stricter").draft.read_text()
    assert first.read_text() == "My own words"
    rate(study, tmp_path, ["human", "a"], raters=10)
    assert (account(study)["followed"], account(study)["version"]) == (True, 2)


def test_models_are_frozen_with_their_prompts_and_must_run(study, server):
    judge = f'[[judges]]\nname = "j"\nbase_url = "{server.url}"\n'
    (study.path / "evaluation/judges.toml").write_text(judge)
    study.preregister()
    assert "ratings by j" in changes(study)
    (study.path / "evaluation/judges.toml").write_text(judge + "concurrency = 2\n")
    assert "judge.j" not in changes(study)
    change(study, "prompts/judge/rating.toml", None, user="Be kind to {{ reply }}")
    assert "judge.j" in changes(study)


def test_a_plan_made_after_the_ratings_says_so(study, tmp_path):
    rate(study, tmp_path, ["human", "a"], raters=10)
    done = study.preregister()
    assert "160 ratings by people" in done.draft.read_text()
    assert "160 ratings by people" in str(done)


def test_power_for_another_design_is_pointed_out(study):
    study.power(1, raters=4, runs=2)
    done = study.preregister()
    assert "deals 10 lists of 8" in str(done)
    assert "To resolve" in done.draft.read_text()


@pytest.mark.parametrize(("old", "new"), [('"holm"', '"none"'), ('"versions"', "versions")])
def test_an_edited_record_is_not_trusted(study, old, new):
    study.preregister()
    path = study.path / FROZEN
    text = path.read_text()
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(json.loads(text), indent=4).encode())
    assert account(study)["problem"] is None
    path.write_text(text.replace(old, new))
    assert account(study)["followed"] is None
    with pytest.raises(EmpathyKitError, match=r"frozen\.json (was edited|is damaged)"):
        study.preregister()


@pytest.mark.parametrize("content", [None, "{}", "[1,"])
def test_without_a_power_result_nothing_is_written(study, content):
    path = study.path / "power/results.json"
    path.write_text(content) if content else path.unlink()
    with pytest.raises(EmpathyKitError, match="Run `empathykit power"):
        study.preregister()
    assert not (study.path / "preregistration").exists()


def test_the_methods_quote_the_conditions_and_say_when_the_plan_was_frozen(study, tmp_path):
    with (study.path / DESIGN).open("a", encoding="utf-8") as design:
        design.write('[conditions.levels]\nplain = {}\nai = { text = "By AI.", claims = "llm" }\n')
    item = study.table("responses")["item"].iloc[0]
    (tmp_path / "told.csv").write_text(
        f"rater,item,source,condition,rating\np,{item},a,plain,Good\nq,{item},human,ai,Bad\n"
    )
    study.import_ratings(tmp_path / "told.csv")
    study.preregister()
    methods = study.results().methods_paragraph
    assert "was shown with no text (plain) or “By AI.” (ai). " in methods
    assert "included a debriefing" in methods
    assert "after 2 ratings by people and 0 by LLM judges" in methods


def test_an_interrupted_amendment_is_frozen_whole_or_not_at_all(study):
    def frozen(study):
        return [
            each["sha256"] for each in json.loads((study.path / FROZEN).read_text())["versions"]
        ]

    def amend(study):
        study.preregister(amend="One failed check is too strict.")

    study.preregister()
    change(study, DESIGN, "exclusions", failed_checks=2)
    before = frozen(study)
    for stopped in interrupted(study, amend):
        assert frozen(stopped)[:1] == before
        amend(stopped)
        assert len(frozen(stopped)) == 2
