import html
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from fakes import serving
from rubric_studies import conversation_study

import empathykit
from empathykit.llm.spec import has_local_extra

REPOSITORY = Path(__file__).parents[1]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    """Workers, and the commands that tests start, inherit both of these."""
    # A shell starts a background job with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if getattr(config.option, "numprocesses", None):
        # Several threads in each worker would only fight over the same cores.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The demo takes longest by far, so it starts first while another worker does the rest."""
    items.sort(key=lambda item: not item.name.startswith("test_the_demo_runs"))


def unavailable(reason):
    """Skip for want of something outside the repository; in CI, which has it all, fail."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def _no_real_keys_or_cache(monkeypatch, tmp_path):
    """Without keys, the reference study's hosted models cannot be called by mistake."""
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("EMPATHYKIT_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared():
    folder = REPOSITORY.parent / "shared"
    if not (folder / "reference").is_dir():
        unavailable("the published data and R's answers are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def hub_model():
    """Gives back a model's name once its files are on this machine."""

    def fetch(name):
        if not has_local_extra():
            unavailable("the [local] extra is not installed")
        from huggingface_hub import snapshot_download

        try:
            snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model", "model.safe*"])
        except Exception as error:
            unavailable(f"{name} could not be downloaded: {error}")
        return name

    return fetch


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def empty_study(tmp_path):
    """A study with no prompts, models or judges."""
    study = empathykit.Study.init(tmp_path / "study")
    for name in ("generation/models.toml", "evaluation/judges.toml"):
        (study.path / name).write_text("")
    return study


@pytest.fixture
def study(empty_study):
    """That study, with the 64 bundled prompts."""
    empty_study.items(empty_study.path / "data/sample.csv")
    return empty_study


@pytest.fixture(scope="session")
def command():
    """The real command, as a list for subprocess."""
    return lambda *words: [sys.executable, "-m", "empathykit", *map(str, words)]


@pytest.fixture(scope="session")
def run(command):
    def running(*words, fails=False):
        done = subprocess.run(command(*words), capture_output=True, text=True, timeout=900)
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return running


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a small report's time, so they are laid out but never saved."""
    from empathykit.render import folder

    def laid_out(draw):
        draw()
        return dict.fromkeys(("svg", "png", "pdf"), b"")

    monkeypatch.setattr(folder, "saved", laid_out)
    monkeypatch.setattr("empathykit.parallel.workers.cpu_count", lambda: 1)


@pytest.fixture
def main_models_only(monkeypatch):
    """The robustness checks take a third of a small analysis."""
    monkeypatch.setattr("empathykit.analysis.differences.robustness", lambda *_, **__: None)


@pytest.fixture
def report(tmp_path):
    """Reports on tables of ratings, and returns the results, the page's text and its source."""
    import pandas as pd

    from empathykit.report import report_on_table

    def reporting(*tables, plan=None):
        pd.concat(tables).to_csv(tmp_path / "ratings.csv", index=False)
        (tmp_path / "plan.toml").write_text(plan or "")
        page = report_on_table(tmp_path / "ratings.csv", tmp_path, plan and tmp_path / "plan.toml")
        results = json.loads(page.with_name("results.json").read_text(), parse_constant=pytest.fail)
        source = page.read_text("utf-8")
        text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", source.split("<main>")[1])).split())
        assert not re.search(r"\b(nan|None|inf)\b(?! was found)", text)
        return results, text, source

    return reporting


@pytest.fixture
def configure(study, server):
    """Makes `a` the study's one model or judge, at the test's server unless it says otherwise."""

    def configuring(settings="", kind="models"):
        address = "" if "base_url" in settings else f'base_url = "{server.url}"\n'
        folder = "generation" if kind == "models" else "evaluation"
        text = f'[[{kind}]]\nname = "a"\n{address}{settings}\n'
        (study.path / folder / f"{kind}.toml").write_text(text)

    return configuring


@pytest.fixture
def made(study):
    """Every line that a model's calls have left in a journal."""

    def lines(journal="responses"):
        path = study.path / f"data/{journal}.jsonl"
        records = map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else ())
        return [record for record in records if "call" in record]

    return lines


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr("empathykit.llm.endpoint.retrying.FIRST_WAIT", 0.001)


@pytest.fixture(scope="session")
def unrated(tmp_path_factory):
    """A study of whole conversations under a rubric. Only to be read or copied."""
    return conversation_study(tmp_path_factory.mktemp("rubrics") / "study")


@pytest.fixture
def rubric_study(unrated, tmp_path):
    return empathykit.Study(shutil.copytree(unrated.path, tmp_path / "study"))


@pytest.fixture(scope="session")
def page_of():
    """A report's results and its text, neither of which may hold a NaN."""

    def read(page):
        results = json.loads(page.with_name("results.json").read_text(), parse_constant=pytest.fail)
        body = page.read_text("utf-8").split("<main>")[1]
        text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())
        assert not re.search(r"\b(nan|NaN|inf)\b|None(?! (is|of))", text)
        return results, text

    return read


@pytest.fixture
def short_bootstrap(monkeypatch):
    monkeypatch.setattr("empathykit.analysis.agreement.panel.RUNS", 200)
