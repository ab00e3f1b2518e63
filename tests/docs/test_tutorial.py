"""The tutorial shows what its commands and its Python really print. "..." stands for any text."""

import doctest
import re
import shlex
import shutil
import subprocess

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, flags=re.MULTILINE | re.DOTALL)


def assert_shown(shown, real):
    real = real.replace("\N{NO-BREAK SPACE}", " ")
    assert doctest.OutputChecker().check_output(shown, real, LOOSELY), f"{shown}\nis not\n{real}"


def test_the_tutorial_shows_real_output(repository, command, tmp_path, monkeypatch):
    page = (repository / "docs/tutorial.md").read_text("utf-8")
    shutil.copy(repository / "docs/tutorial/sheet.csv", tmp_path)
    monkeypatch.chdir(tmp_path)

    sessions = blocks(page, "console")
    for session in sessions:
        typed, _, shown = session.partition("\n")
        words = shlex.split(typed.removeprefix("$ empathykit "))
        ran = subprocess.run(
            command(*words), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
        assert_shown(shown, ran.stdout)

    report = re.sub(r"[*\\]", "", (tmp_path / "first/report/report.md").read_text("utf-8"))
    quotations = re.findall(r"(?:^> .*\n)+", page, flags=re.MULTILINE)
    for quotation in quotations:
        assert_shown(
            "..." + re.sub(r"^> |\*", "", quotation, flags=re.MULTILINE).strip() + "...", report
        )

    python = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, "", "", 0)
    failed, tried = doctest.DocTestRunner(optionflags=LOOSELY).run(python)
    assert sessions and quotations and tried
    assert failed == 0
