"""`empathykit fit`, and how it types the columns of a file."""

import json

import numpy as np
import pytest
import typer
from stats.simulated import ratings
from typer.testing import CliRunner

from empathykit.cli.fit import fit as command
from empathykit.errors import EmpathyKitError
from empathykit.stats import fit
from empathykit.stats.mixed.reading import read_frame

FORMULA = "y3 ~ source + x + (1|rater) + (1|item)"


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(command)

    def invoke(frame, *arguments, **dialect):
        frame.to_csv(tmp_path / "ratings.csv", index=False, **dialect)
        return CliRunner().invoke(app, [str(tmp_path / "ratings.csv"), *arguments])

    return invoke


@pytest.fixture
def column(tmp_path):
    def read(cells, formula="y ~ x", decimal=None):
        path = tmp_path / "table.csv"
        path.write_text("y;x\n" + "".join(f"1;{cell}\n" for cell in cells), encoding="utf-8")
        return list(
            read_frame(path, formula, [], decimal, labelled=False)["x"].replace({np.nan: None})
        )

    return read


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"encoding": "utf-16"}])
def test_json_equals_the_python_fit(run, dialect):
    options = "--family", "ordinal", "--link", "probit", "--reference", "source=human", "--json"
    result = run(ratings(), FORMULA, *options, **dialect)
    expected = fit(FORMULA, ratings(), "ordinal", link="probit", reference={"source": "human"})
    assert result.exit_code == 0
    assert json.loads(result.stdout) == expected.to_dict()
    assert expected.to_dict()["family"] == "ordinal-probit"


def test_the_method_reaches_the_fit(run):
    result = run(ratings(), FORMULA, "--family", "ordinal", "--method", "ep", "--json")
    assert json.loads(result.stdout) == fit(FORMULA, ratings(), "ordinal", method="ep").to_dict()
    assert json.loads(result.stdout)["method"] == "ep"


def test_summary_of_text_labels(run):
    frame = ratings().assign(y3=lambda f: f["y3"].map({1: "None", 2: "Some", 3: "Much"}))
    options = "--family", "ordinal", "--order", "None, Some, Much", "--scale-by", "wave"
    lines = run(frame, FORMULA, *options).stdout.splitlines()
    assert lines[:2] == ["Ordinal mixed model (logit link, Laplace approximation)", FORMULA]
    assert lines[2].startswith("720 rows")
    firsts = [line.split()[0] for line in lines if line]
    assert {"sourcebeta", "None|Some", "Some|Much", "wavelate", "rater", "item"} <= set(firsts)


def test_notes_stay_out_of_the_json(run):
    frame = ratings()
    frame.loc[0, "x"] = None
    result = run(frame, FORMULA, "--json", "--ml")
    assert (
        json.loads(result.stdout)["log_likelihood"]
        == fit(FORMULA, frame, reml=False).log_likelihood
    )
    assert "Dropped 1 of 720 rows" in result.stderr


def test_failures_are_errors(run):
    frame = ratings()
    assert "COLUMN=LEVEL" in str(run(frame, FORMULA, "--reference", "human").exception)
    assert "no 'mod' column" in str(run(frame, "y3 ~ mod").exception)
    frame["score"] = frame.groupby("rater")["score"].transform("mean")
    result = run(frame, "score ~ x + (1|rater)")
    assert isinstance(result.exception, EmpathyKitError)
    assert "DID NOT CONVERGE" in result.stdout


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "\N{MINUS SIGN}3", "1e2", ".5"], [1.5, 2, -3, 100, 0.5]),
        (["1,5", "1,234", "1.234,5"], [1.5, 1.234, 1234.5]),
        (["1,234.5", "1,234", "1 234"], [1234.5, 1234, 1234]),
        (["1", "", "NA", "-", "None", "#N/A"], [1, None, None, None, None, None]),
        (["None", "Some", "NA"], ["None", "Some", None]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_values(column, cells, expected):
    assert column(cells) == expected


def test_ids_stay_distinct(column):
    ids = ["12e3", "12000", "007", "7", "12345678901234567", "12345678901234568"]
    assert column(ids, "y ~ (1|x)") == ids
    assert column(ids, "y ~ factor(x)") == ids
    assert column(["10", "2"], "y ~ factor(x)") == [10, 2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3x", "4"], r"line 4, column 'x': '3x' is not a number"),
        (["1.5", "2.5", "3,5"], "'3,5' is not a number like the rest"),
        (["12", "1,234"], "could be 1234 or 1.234"),
        (["12", "1.234"], "could be 1.234 or 1234"),
        ([f"{n}%" for n in range(9)], "Remove the units"),
    ],
)
def test_doubtful_values_are_refused(column, cells, message):
    with pytest.raises(EmpathyKitError, match=message):
        column(cells)


def test_the_decimal_mark_can_be_declared(column):
    assert column(["12", "1,234"], decimal="comma") == [12, 1.234]
    assert column(["12", "1,234"], decimal="point") == [12, 1234]
