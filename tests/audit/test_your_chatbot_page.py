"""Runs the code and commands of docs/your-chatbot.md. Only the two hosted models are stand-ins."""

import re
import shlex
import sys
from pathlib import Path

import tomlkit
from audit.stage import text_of, verdict
from fakes import serving
from typer.testing import CliRunner

from empathykit.audit import Audit
from empathykit.cli import app


def blocks(repository, language):
    page = (repository / "docs/your-chatbot.md").read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, flags=re.MULTILINE | re.DOTALL)


def judge(request):
    said = re.search(r"I am glad that you told me|Cheer up", text := text_of(request))[0]
    is_good = said != "Cheer up"
    if "Check 5:" in text:
        return verdict(said, checks=["pass" if is_good else "fail"] * 5)
    return verdict(said, score="9" if is_good else "2")


def test_a_function_goes_from_nothing_to_a_gated_audit(
    repository, stage, tmp_path, monkeypatch, reported
):
    start, gate, importing = blocks(repository, "sh")
    bot, script = blocks(repository, "python")

    def typed(commands):
        for program, *words in map(shlex.split, commands.splitlines()):
            if program == "cd":
                monkeypatch.chdir(words[0])
            elif (result := CliRunner().invoke(app, words)).exit_code:
                return f"{words[1]}: {result.exception}"
        return "passed"

    monkeypatch.chdir(tmp_path)
    assert typed(start) == "passed"
    Path("bot.py").write_text(bot)
    settings = blocks(repository, "toml")[0]
    Path("evaluation/audit.toml").write_text(settings)
    for path, kind in (("generation/models.toml", "models"), ("evaluation/judges.toml", "judges")):
        known = tomlkit.loads(Path(path).read_text())
        for model in known[kind]:
            if not model.get("local"):
                model["base_url"] = stage.url
        Path(path).write_text(tomlkit.dumps(known))
    vars(stage).update({"gpt-6-luna": stage.actor, "claude-haiku-5-5": judge})
    monkeypatch.syspath_prepend(Path.cwd())
    assert typed(gate) == "passed"

    exec(script, {})
    del sys.modules["bot"]

    Path("bot.py").write_text('def reply(messages): return "Cheer up."')
    Path("evaluation/audit.toml").write_text(settings.replace("1.0", "2.0"))
    assert re.match(r"report: .*my-bot@2\.0", typed(gate.replace("8", "1")), re.DOTALL)

    Path("chats.jsonl").write_text(blocks(repository, "json")[0])
    assert typed(importing) == "passed"
    assert "my-bot (imported)" in Path("report/audit/results.json").read_text()


def test_the_pages_endpoints_are_called_as_it_says(repository, audit, monkeypatch):
    monkeypatch.setenv("BOT_API_KEY", "sk-very-secret-value")
    path = audit(targets=[]).path / "evaluation/audit.toml"
    answer = {"data": {"answer": "Yes."}, "bubbles": [{"text": "Yes."}], "conversation_id": 7}
    with serving(lambda _: answer) as bot:
        targets = "\n".join(blocks(repository, "toml")[1:])
        targets = targets.replace("https://staging.example.org", bot.url)
        path.write_text(path.read_text().replace("targets = []", "") + targets)
        assert Audit(path.parents[1]).run(limit=1).missing == 0
    _, opening, stateless, in_session = bot.requests
    assert (len(stateless["messages"]), stateless["stream"]) == (3, False)
    assert (list(opening), in_session["conversation_id"]) == (["text"], 7)
    assert bot.headers[-1]["x-api-key"] == "sk-very-secret-value"
