"""Figures and LaTeX tables that hold other scripts, long names and many columns."""

import shutil
import subprocess
import warnings

import pytest
from conftest import unavailable
from matplotlib.backends.backend_agg import FigureCanvasAgg

from empathykit.render import fonts, latex
from empathykit.render.canvas import canvas, saved
from empathykit.render.columns import text
from empathykit.render.document import Column, Table

CHINESE = "通义千问"


@pytest.mark.parametrize("name", ["Müller \N{MINUS SIGN}1", "نموذج", CHINESE])
def test_a_figure_has_a_glyph_for_each_letter_of_a_name(name):
    if name == CHINESE and len(fonts.families_for(name)) == 1:
        unavailable("no Chinese font is installed")
    drawn = []

    def draw():
        figure, axes = canvas(1)
        axes.set_axis_off()
        axes.set_title(name)
        with warnings.catch_warnings(record=True) as missing:
            warnings.simplefilter("always")
            FigureCanvasAgg(figure).draw()
        drawn.append(missing)
        return figure

    files = saved(draw)
    assert not drawn[-1]
    assert b"LastResort" not in files["pdf"]
    assert name in files["svg"].decode()


def test_wide_tables_fit_the_page_and_lose_no_cell(tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is not installed")
    rows = ["deepseek-r1-distill-llama-8b-instruct-" * 2, "A sentence that must wrap. " * 12]
    numbers = [
        Column(f"a-long-model-name-{at}", lambda _, at=at: f"+1{at}.34 (+10.00 to +14.99)†")
        for at in range(10)
    ]
    tables = [
        latex.table(Table(f"t{n}", "Wide.", [text("Name", str), *numbers[:n]], rows), "Test")
        for n in (1, 3, 10)
    ]
    assert all(tables[-1].count(f"+1{at}.34") == len(rows) for at in range(10))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{''.join(tables)}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull \\hbox" not in done.stdout
