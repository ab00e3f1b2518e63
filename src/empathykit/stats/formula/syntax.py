"""Parse lme4's formula syntax. Random terms are split off here; formulaic expands the rest."""

import keyword
import re
from dataclasses import dataclass

import formulaic
from formulaic.errors import FormulaicError

from empathykit.errors import EmpathyKitError

Term = tuple[str, ...]
"""The expressions that a term multiplies together. The intercept is the empty term."""

_EXAMPLE = "rating ~ source + (1|rater) + (1|item)"
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|(?<![\w.])[^\W\d][\w.]*""")
_HIDDEN = re.compile(r"_x([0-9a-f]*)_")


@dataclass(frozen=True)
class Bar:
    """A random term: `(terms | group)`, or `(terms || group)` if not correlated."""

    terms: list[Term]
    group: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    outcome: str
    fixed: list[Term]
    offsets: list[str]
    bars: list[Bar]


def hide(token: str) -> str:
    """Spell any token as an identifier, which no parser will split or take for a keyword."""
    return f"_x{token.encode().hex()}_"


def reveal(text: str) -> str:
    return _HIDDEN.sub(lambda match: bytes.fromhex(match[1]).decode(), text)


def display(expression: str) -> str:
    """An expression as R prints it."""
    return reveal(re.sub(r" (\^|/) ", r"\1", expression)).replace("`", "")


def parse(formula: str) -> Formula:
    if not isinstance(formula, str):
        raise EmpathyKitError(f"The formula comes first and must be text, as in '{_EXAMPLE}'.")
    text = " ".join(_QUOTED.sub(_protect, formula).split())
    if re.search("[`'\"]", text):
        raise EmpathyKitError(
            f"The formula '{formula}' has a quote or backtick that is not closed."
        )
    sides = [side.strip() for side in text.split("~")]
    if len(sides) != 2 or not all(sides):
        raise EmpathyKitError(
            f"The formula '{formula}' needs an outcome, one ~ and then its terms, "
            f"as in '{_EXAMPLE}'."
        )
    fixed, bars = "1", []
    for sign, part in _summands(sides[1]):
        if "|" not in part:
            fixed += f" {sign} {part}"
            continue
        match = re.fullmatch(r"\(([^|]+)(\|\|?)([^|]+)\)", part)
        if not match or sign == "-" or match[1].count("(") != match[1].count(")"):
            raise EmpathyKitError(
                f"Cannot read the random term '{reveal(part)}'. Put each one in its own "
                f"parentheses and join them with +, as in '{_EXAMPLE}'."
            )
        bars += [Bar(expand(match[1]), group, match[2] == "|") for group in _groups(match[3])]
    terms = expand(fixed)
    offsets = [term[0] for term in terms if len(term) == 1 and term[0].startswith("offset(")]
    return Formula(sides[0], [t for t in terms if not set(t) & set(offsets)], offsets, bars)


def _protect(match: re.Match[str]) -> str:
    token = match[0]
    plain = token.isascii() and token.isidentifier() and not keyword.iskeyword(token)
    if token == "in" or (plain and not _HIDDEN.search(token)):
        return token
    return hide(token.strip("`") if re.fullmatch(r"`[^`'\"]+`", token) else token)


def expand(text: str) -> list[Term]:
    """Terms in R's order: by degree, and within a term by each variable's first mention."""
    try:
        parsed = formulaic.Formula(text, _ordering="none")
    except (FormulaicError, SyntaxError, ValueError) as error:
        reason = reveal(str(error).splitlines()[0])
        if "`.`" in reason:
            reason = "a dot does not stand for all columns here, so name them."
        raise EmpathyKitError(
            f"Cannot read '{reveal(text.removeprefix('1 + '))}' in the formula: {reason} "
            "Put a column name in backticks if it has spaces or signs."
        ) from None
    terms = [tuple(f.expr for f in term.factors if f.expr != "1") for term in parsed]
    mentions = list(dict.fromkeys(expression for term in terms for expression in term))
    return sorted((tuple(sorted(term, key=mentions.index)) for term in terms), key=len)


def _summands(text: str) -> list[tuple[str, str]]:
    """Split at the signs that lie outside all brackets."""
    parts, sign, start, depth = [], "+", 0, 0
    for i, character in enumerate(text):
        depth += (character in "({") - (character in ")}")
        if depth < 0:
            break
        if depth == 0 and character in "+-":
            parts.append((sign, text[start:i].strip()))
            sign, start = character, i + 1
    if depth:
        raise EmpathyKitError(f"The parentheses in '{reveal(text)}' do not balance.")
    parts.append((sign, text[start:].strip()))
    if not parts[-1][1]:
        raise EmpathyKitError(f"The formula ends with '{sign}'. Add a term or remove the sign.")
    return [(sign, part) for sign, part in parts if part]


def _groups(text: str) -> list[Term]:
    """`a/b` is the groups a and b:a."""
    groups: list[Term] = []
    outer: Term = ()
    for level in text.split("/"):
        terms = [term for term in expand(level) if term]
        if len(terms) != 1:
            raise EmpathyKitError(
                f"Cannot read the group '{reveal(text.strip())}'. Use a column, a:b or a/b, and "
                "give crossed groups a term each: (1|a) + (1|b)."
            )
        outer = terms[0] + outer
        groups.append(outer)
    return groups
