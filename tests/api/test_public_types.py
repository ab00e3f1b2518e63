import inspect
import typing
from functools import cached_property

import pytest

import empathykit
from empathykit import applicability, audit

PACKAGES = (empathykit, applicability, audit)
EXPORTED = [getattr(package, name) for package in PACKAGES for name in package.__all__]
FUNCTIONS = [each for each in EXPORTED if inspect.isfunction(each)] + [
    method
    for kind in EXPORTED
    if inspect.isclass(kind) and kind is not empathykit.EmpathyKitError
    for name, method in inspect.getmembers(kind, inspect.isroutine)
    if not name.startswith("_") and not isinstance(method, cached_property)
]


def kinds_in(hint):
    return [kind for part in typing.get_args(hint) for kind in kinds_in(part)] or [hint]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)
def test_annotations_resolve_and_what_is_returned_is_exported(function):
    for kind in kinds_in(typing.get_type_hints(function)["return"]):
        assert kind in EXPORTED or not getattr(kind, "__module__", "").startswith("empathykit")
