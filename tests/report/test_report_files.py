"""The report's files: complete, repeatable, and safe whatever the names and responses hold."""

import base64
import csv
import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import unavailable
from fakes import completion, crowd_ratings, judge_ratings, serving
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

import empathykit
from empathykit.analysis import findings
from empathykit.report import report_on_table

NASTY = '=SUM(A1) <script>x</script> \\input{x} $5 & 100%_#^~ [a](b) **c** | "d" -- 悲 😢'
NAME = "=<b>$\\x$&"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study's report, in which a response, a source, a judge and the title all hold markup."""
    study = empathykit.Study.init(tmp_path_factory.mktemp("nasty"))
    design = study.path / "study/design.toml"
    title = f"title = {json.dumps(NASTY, ensure_ascii=False)}"
    design.write_text(re.sub(r"(?m)^title = .*", lambda _: title, design.read_text()), "utf-8")
    study.items(study.path / "data/sample.csv")
    with serving(lambda _: completion(NASTY, "length")) as server:
        study.generate(NAME, base_url=server.url)
        server.answer = lambda _: completion(("Bad", "Okay", "Good")[len(server.requests) % 3])
        study.judge("<i>", base_url=server.url, concurrency=1)
    table = crowd_ratings({"human": 0, NAME: 1}, items=64)
    items = zip(table["item"].unique(), study.table("responses")["item"].unique(), strict=True)
    table.assign(item=table["item"].map(dict(items))).to_csv(study.path / "crowd.csv")
    study.import_ratings(study.path / "crowd.csv", codes={"1": "Bad", "2": "Okay", "3": "Good"})
    return study.report().parent


def test_text_stays_text_on_a_page_that_needs_no_other_file(folder):
    source = (folder / "index.html").read_text("utf-8")
    assert html.unescape(source).count(NASTY) == 4  # twice as the title, and two examples
    assert not re.search(r"<(script|b|i|link)\b", source)
    assert all(re.match("#|data:", link) for link in re.findall(r'(?:src|href)="([^"]*)', source))
    first = re.search(r"base64,([^\"]+)", source)[1]
    assert NAME in "".join(ElementTree.fromstring(base64.b64decode(first)).itertext())
    assert f"64 of the 64 responses from {NAME} were cut off." in html.unescape(source)


def test_text_stays_text_in_markdown(folder):
    text = (folder / "report.md").read_text("utf-8")
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    assert html.unescape(rendered).count(NASTY) == 3
    assert not re.search(r"<(script|b|i|a)\b", rendered)
    assert all((folder / name).is_file() for name in re.findall(r'src="([^"]+)', rendered))


def test_no_cell_of_any_table_is_a_formula(folder):
    cells = {
        cell
        for path in folder.rglob("*.csv")
        for row in csv.reader(path.read_text("utf-8").splitlines())
        for cell in row
    }
    assert f"'{NASTY}" in cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]


def test_every_table_and_figure_has_its_files(folder):
    page = (folder / "index.html").read_text("utf-8")
    for kind, tag in (("csv", "<table"), ("tex", "<table"), ("png", "<img"), ("pdf", "<img")):
        assert len(list(folder.glob(f"*/*.{kind}"))) == page.count(tag)
    assert (folder / "figures/evaluator-by-source.pdf").read_bytes().startswith(b"%PDF")
    results = json.loads((folder / "results.json").read_text())
    table = pd.read_csv(folder / "tables/people-contrasts.csv")
    assert table["estimate"].tolist() == pytest.approx([results["contrasts"][0]["estimate"]], 1e-12)


def test_a_browser_shows_few_words_at_first_and_prints_them_all(folder):
    with sync_playwright() as playwright:
        if not (path := shutil.which("chromium")):
            unavailable("Chromium is not installed")
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=path, args=flags).new_page()
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto((folder / "index.html").as_uri())
        assert len(page.inner_text("header").split()) <= 200
        assert len(page.inner_text("body").split()) <= 1500
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        hidden = "[...document.querySelectorAll('table, img')].filter(e => !e.checkVisibility())"
        assert page.evaluate(f"{hidden}.length") > 10
        page.emulate_media(media="print")
        assert page.evaluate(f"{hidden}.length") == 0


def test_every_odds_ratio_in_a_csv_file_has_its_interval_in_odds_ratios(folder):
    tables = [pd.read_csv(path) for path in folder.glob("tables/*.csv")]
    rows = pd.concat(table for table in tables if "odds_ratio" in table).dropna(subset="odds_ratio")
    assert len(rows) > 30
    for end in ("low", "high"):
        assert np.log(rows[f"odds_ratio_{end}"]).tolist() == pytest.approx(
            rows[f"conf_{end}"].tolist()
        )


def test_the_methods_name_the_corpus_the_question_the_settings_and_the_exclusions(folder):
    methods = json.loads((folder / "results.json").read_text())["methods"]
    assert "64 prompts from the file sample.csv" in methods
    assert "The question was “How empathetic is the reply?”" in methods
    assert f"The responses of {NAME} were generated with the prompt template “empathy”" in methods
    assert "We excluded no participant." in methods


def run_if_installed(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def test_the_latex_tables_compile(folder, tmp_path):
    body = "".join(path.read_text("utf-8") for path in sorted(folder.glob("tables/*.tex")))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}", "utf-8")
    assert r"\textbackslash{}input\{x\} \$5 \& 100\%\_\#" in body
    caption = (folder / "tables/judge-1-i-variances.tex").read_text("utf-8")
    assert r"ratings: The judge \textless{}i\textgreater{}. The main model's" in caption
    command = "pdflatex", "-halt-on-error", "-no-shell-escape", "all.tex"
    assert "Overfull \\hbox" not in run_if_installed(*command, cwd=tmp_path)


def test_the_r_script_agrees_and_would_say_if_it_did_not(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "a copy")
    printed = run_if_installed("Rscript", copy / "refit.R", "main", "linear", "interaction")
    assert "R agrees with 5 of 5 models" in printed

    table = pd.read_csv(copy / "tables/coefficients.csv")
    table.assign(estimate=table["estimate"] + 0.1).to_csv(copy / "tables/coefficients.csv")
    with pytest.raises(AssertionError, match="differs on 2"):
        run_if_installed("Rscript", copy / "refit.R", "linear")


def test_the_r_script_needs_no_emotions(report, undrawn, tmp_path):
    report(crowd_ratings({"human": 0, "a": 1}, items=60).drop(columns=["emotion", "valence"]))
    assert "R agrees with 2 of 2" in run_if_installed("Rscript", tmp_path / "report/refit.R")


def test_a_rerun_in_several_processes_writes_the_same_bytes(tmp_path, monkeypatch):
    effects, design = {"human": 0, "a": 1}, {"items": 40, "emotions": 1}
    table = pd.concat([crowd_ratings(effects, **design), judge_ratings(effects, **design)])
    table.to_csv(tmp_path / "ratings.csv")

    def written(out):
        report_on_table(tmp_path / "ratings.csv", out)
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}

    first = written(tmp_path / "first")
    monkeypatch.setattr(findings, "_MANY_RATINGS", 0)
    assert written(tmp_path / "second") == first


def test_a_new_report_clears_the_last_ones_files_and_no_others(report, undrawn, tmp_path):
    effects = {"human": 0, "a": 1}
    people = crowd_ratings(effects, items=40)
    before, _, _ = report(people, judge_ratings(effects, items=40))
    (tmp_path / "report/tables/mine.csv").write_text("kept")
    after, _, _ = report(pd.read_csv(tmp_path / "report/ratings.csv").query("rater != 'judge'"))
    assert after["contrasts"] == before["contrasts"]
    assert not list(tmp_path.glob("report/*/judge*"))
    assert (tmp_path / "report/tables/mine.csv").exists()
