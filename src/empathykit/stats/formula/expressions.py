"""Evaluate the expressions in a formula, such as `log(words)`, on a data frame.

A formula may come from anyone, so nothing is passed to `eval`: only columns, constants,
arithmetic, comparisons and the functions below exist.
"""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.stats.formula.syntax import display, reveal

FACTORS = ("factor", "as.factor", "C", "versus")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: np.float_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NUMERIC = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "tanh")
_STATEFUL = ("scale", "center", "poly", "bs")
_PLAIN: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("I", "offset", *FACTORS), lambda x: x),
    "as.numeric": lambda x: _as_numeric(x),
    "dummy": lambda x, level: _dummy(x, level),
    "versus": lambda first, second: _versus(first, second),
}
_FUNCTIONS = (*_NUMERIC, *_STATEFUL, *_PLAIN)
_CONSTANTS = {"TRUE": True, "FALSE": False, "True": True, "False": False}


class Expression:
    """One expression. Transforms such as `scale` keep what they learn from the first data."""

    def __init__(self, text: str) -> None:
        self.name = display(text)
        try:
            self._tree = ast.parse(text.replace("^", "**").strip(), mode="eval").body
        except SyntaxError:
            raise self._unreadable() from None
        self._states: dict[str, dict[str, Any]] = {}
        self.function = _called(self._tree)
        if self.function == "cbind":
            raise EmpathyKitError(
                "Counts as in cbind(successes, failures) are not supported. "
                "Give one row per trial, with an outcome of 0 or 1."
            )
        callees = [node.func for node in ast.walk(self._tree) if isinstance(node, ast.Call)]
        if any(_called(node) == "versus" for node in list(ast.walk(self._tree))[1:]):
            raise EmpathyKitError(f"versus() cannot stand inside '{self.name}'. Make it a term.")
        names = [n for n in ast.walk(self._tree) if isinstance(n, ast.Name) and n not in callees]
        tokens = [reveal(node.id) for node in names]
        self.columns = [_column(t) for t in tokens if t[0] not in "'\"" and t not in _CONSTANTS]
        self.relabels = self.name in {f"{f}({c})" for f in FACTORS for c in self.columns}
        if not self.columns:
            raise EmpathyKitError(f"'{self.name}' in the formula uses no column. Remove it.")

    def __call__(self, frame: pd.DataFrame) -> Any:
        """A Series, which for `versus` has all firsts and then all seconds, or else a matrix."""
        require_columns(frame, self.columns)
        try:
            with np.errstate(all="ignore"):
                return self._value(self._tree, frame)
        except EmpathyKitError:
            raise
        except (TypeError, ValueError, AttributeError, ArithmeticError, NotImplementedError) as e:
            text = [c for c in self.columns if not pd.api.types.is_numeric_dtype(frame[c])]
            reason = str(e).rstrip(".")
            if text and self.function != "versus":
                reason = f"{listing(text)} holds text, not numbers"
            raise EmpathyKitError(f"Cannot compute '{self.name}': {reason}.") from None

    def _value(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.Name(id=name):
                token = reveal(name)
                if token in _CONSTANTS:
                    return _CONSTANTS[token]
                return token[1:-1] if token[0] in "'\"" else frame[_column(token)]
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](_number(self._value(operand, frame)))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                sides = (_number(self._value(side, frame)) for side in (left, right))
                return _OPERATORS[type(op)](*sides)
            case ast.Compare(left=left, ops=[test], comparators=[right]) if (
                type(test) in _OPERATORS
            ):
                pair = [self._value(side, frame) for side in (left, right)]
                if not isinstance(test, ast.Eq | ast.NotEq) and any(map(_is_unordered, pair)):
                    raise EmpathyKitError(
                        f"'{self.name}' ranks text, which has no order. Compare with == or !=, "
                        "or use numbers or an ordered Categorical."
                    )
                return _OPERATORS[type(test)](*pair)
            case ast.Call(func=ast.Name()):
                return self._call(node, frame)
        raise self._unreadable()

    def _call(self, node: ast.Call, frame: pd.DataFrame) -> Any:
        name = _called(node)
        if name not in _FUNCTIONS:
            raise EmpathyKitError(
                f"A formula cannot call '{name}'. Compute it as a column first, or use one of: "
                f"{listing(_FUNCTIONS, 20)}."
            )
        arguments = [self._value(argument, frame) for argument in node.args]
        options = {str(option.arg): self._value(option.value, frame) for option in node.keywords}
        if name in _PLAIN:
            return _PLAIN[name](*arguments, **options)
        if not arguments or (name in _NUMERIC and (options or len(arguments) > 1)):
            raise ValueError(f"{name} takes one column")
        x = np.asarray(_number(arguments[0]), dtype=float)
        if name in _NUMERIC:
            return pd.Series(getattr(np, name)(x), index=frame.index)
        state = self._states.setdefault(ast.dump(node), {})
        out = TRANSFORMS[name](x, *arguments[1:], **options, _state=state)
        if name == "bs":
            return np.column_stack(list(out.values()))
        values = np.asarray(out, dtype=float)
        return values if name == "poly" else pd.Series(values, index=frame.index)

    def _unreadable(self) -> EmpathyKitError:
        return EmpathyKitError(
            f"Cannot read '{self.name}' in the formula. Put a column name in backticks if it has "
            "spaces or signs, or compute the expression as a column first."
        )


def require_columns(frame: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        found = int((frame.columns == column).sum())
        if found == 0:
            hint = suggest(column, map(str, frame.columns))
            raise EmpathyKitError(f"The data have no column '{column}'. {hint}")
        if found > 1:
            raise EmpathyKitError(f"The data have {found} columns named '{column}'. Rename one.")


def _called(node: ast.AST) -> str | None:
    named = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    return reveal(ast.unparse(node.func)) if named and isinstance(node, ast.Call) else None


def _column(token: str) -> str:
    return token.strip("`")


def _number(value: Any) -> Any:
    if isinstance(value, str):
        raise TypeError("text is not a number")
    if isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value):
        raise TypeError("text is not a number")
    return value.astype(float) if isinstance(value, pd.Series) else value


def _is_ordered(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.cat.ordered)


def _is_unordered(value: object) -> bool:
    return isinstance(value, pd.Series) and value.dtype.kind in "OU" and not _is_ordered(value)


def _as_numeric(column: "pd.Series[Any]") -> "pd.Series[float]":
    """Ordered text labels count from 1, as in R. Numbers keep their values."""
    if _is_ordered(column) and not pd.api.types.is_numeric_dtype(column.cat.categories):
        return column.cat.codes.astype(float).where(column.notna()) + 1
    return column.astype(float)


def _versus(first: "pd.Series[Any]", second: "pd.Series[Any]") -> "pd.Series[Any]":
    if same := int(np.sum(first.to_numpy() == second.to_numpy())):
        raise ValueError(f"{same:,} rows have the same level on both sides. Remove them")
    return pd.concat([first, second], ignore_index=True)


def _dummy(column: "pd.Series[Any]", level: object) -> "pd.Series[float]":
    return (column == level).astype(float)
