"""Every name, argument, flag, key and column of the release is still there. More may be added."""

import inspect

import pytest
from released import surface
from released.cases import CASES, REPLICATIONS, replication
from released.stored import snapshot

import empathykit
from empathykit.audit import Audit


@pytest.mark.parametrize("name", CASES)
def test_what_was_released_is_still_there(name, tmp_path, undrawn):
    assert surface.missing(snapshot(name), CASES[name](tmp_path)) == []


# The others are slow, so the tests that run them in tests/replication check their files too.
@pytest.mark.parametrize("name", sorted(REPLICATIONS.keys() - {"eaf", "kumar", "welivita-pu"}))
def test_a_replication_writes_what_it_wrote(name, tmp_path, shared, undrawn):
    assert surface.missing(snapshot(name), replication(name, tmp_path, shared)) == []


def test_no_function_or_command_requires_anything_new():
    names, then = surface.python_names(), snapshot("python_names")
    for place in then:
        if place.endswith("()"):
            assert {p for p in names[place] if " = " not in p} <= set(then[place]), place
    flags, then = surface.commands(), snapshot("commands")
    for place in flags.keys() - then.keys():
        if any(place in (f"{command} {flag}" for flag in flags[command]) for command in then):
            assert any(fact.startswith("default") for fact in flags[place]), place


def test_the_documented_names_are_what_they_were():
    assert empathykit.Audit is Audit
    assert issubclass(empathykit.EmpathyKitError, Exception)
    # A submodule of the same name would take a function's place once it is imported.
    for name in ("agreement", "fit", "self_favoring"):
        assert inspect.isfunction(getattr(empathykit, name))
