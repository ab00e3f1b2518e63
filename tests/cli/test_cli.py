import json
import shlex
import subprocess
import sys

import pytest
from fakes import completion, write_csv

HEAVY = {"numpy", "pandas", "scipy", "matplotlib", "openai", "torch", "jinja2"}


def test_following_status_takes_a_study_from_init_to_its_report(tmp_path, server, run):
    folder = tmp_path / "my study"

    def status():
        return json.loads(run("status", "--json", "--study", folder).stdout)

    run("init", folder)
    for name, table in (("generation/models.toml", "models"), ("evaluation/judges.toml", "judges")):
        (folder / name).write_text(f'[[{table}]]\nname = "m"\nbase_url = "{server.url}"')
    server.answer = lambda request: completion(("Bad", "Good")[len(str(request)) % 2])
    for stage in ("items", "generate", "judge", "report"):
        words = shlex.split(status()["next"])
        assert words[:2] == ["empathykit", stage]
        run(*words[1:], *(["--from", folder / "data/sample.csv"] if stage == "items" else []))
    last = status()
    assert (last["responses"], last["ratings"]) == ({"human": 64, "m": 64}, {"m": 128})
    assert last["next"] == f"read {folder / 'report/index.html'}"


def test_status_shows_failures_and_how_to_go_on(study, server, run):
    server.answer = lambda request: completion("" if len(server.requests) <= 3 else "Oh.")
    options = ["--model", "a", "--base-url", server.url, "--study", study.path]
    done = run("generate", *options, "--limit", 4, "--concurrency", 1, fails=True)
    assert done.stdout == "a: 3 new, 0 already stored, 1 failed (1 x empty reply)\n"
    lines = [line.split() for line in run("status", "--study", study.path).stdout.splitlines()]
    assert ["a", "3", "61", "1"] in lines
    assert ["1", "x", "empty", "reply"] in lines
    assert lines[-1] == ["Next:", "empathykit", "generate", *map(str, options)]


def test_the_studys_own_scripts_run(study, server, tmp_path):
    server.answer = lambda request: completion("Good")
    for name, table in (("generation/models.toml", "models"), ("evaluation/judges.toml", "judges")):
        (study.path / name).write_text(f'[[{table}]]\nname = "m"\nbase_url = "{server.url}"')
    rows = [["rater", "item", "source", "rating"], ["p", "sad-1", "m", "Good"]]
    for script, *arguments in (
        ["generation/generate.py"],
        ["evaluation/judge.py"],
        ["evaluation/import_ratings.py", write_csv(tmp_path / "people.csv", rows)],
        ["analysis/report.py"],
    ):
        subprocess.run([sys.executable, study.path / script, *arguments], check=True, cwd=tmp_path)
    assert study.status().ratings == {"m": 128, "human": 1}
    assert (study.path / "report/index.html").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["generate"], "lists no model"),
        (["generate", "--base-url", "http://127.0.0.1/v1"], "go with --model NAME"),
        (["generate", "--model", "a", "--base-url", "nowhere"], "write a whole address"),
        (["judge", "--model", "a", "--local"], "Run `empathykit items` first"),
        (["items", "--from", "absent.csv"], "absent.csv does not exist"),
        (["import", "any.csv", "--codes", "1,2"], "give each code once"),
        (["report"], "no ratings yet"),
    ],
)
def test_mistakes_end_with_a_message_and_a_failing_status(empty_study, run, words, message):
    done = run(*words, "--study", empty_study.path, fails=True)
    assert message in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("word", ["--help", "status"])
def test_help_and_status_import_nothing_heavy(study, word):
    words = [sys.executable, "-X", "importtime", "-m", "empathykit", word]
    done = subprocess.run(words, cwd=study.path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY
