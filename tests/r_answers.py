"""R's answers on the studies of field_designs.py, from analysis/answers/make.py."""

import json
from pathlib import Path

import pytest

ANSWERS = json.loads((Path(__file__).parent / "analysis/answers/answers.json").read_text())


def assert_equals_r(rows, columns):
    for name, expected in columns.items():
        close = pytest.approx(expected, rel=0.01 if name == "p_value" else 1e-3, abs=1e-5)
        assert [getattr(row, name) for row in rows] == close, name
