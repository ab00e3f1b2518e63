"""Finds what could identify a participant in text that is about to be shared."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from empathykit.errors import EmpathyKitError
from empathykit.study.store.pseudonyms import EMAIL, IP_ADDRESS, MTURK_ID, PROLIFIC_ID

_SHAPES = {
    "a Prolific id": PROLIFIC_ID,
    "an MTurk id": MTURK_ID,
    "a Qualtrics response id": re.compile(r"R_[0-9A-Za-z]{15}"),
}
# Any run that could be an id, and each piece of it between punctuation.
_RUN = re.compile(r"[\w.:-]{6,}")


class Scanner:
    def __init__(
        self, ids: Mapping[str, str], raters: Iterable[str], harmless: Iterable[str]
    ) -> None:
        """`harmless` are the study's names for items and sources, which may have an id's shape."""
        self._harmless = set(harmless)
        # An id such as `ann` or `12` cannot be told from an ordinary word or number.
        distinct = (i for i in ids.values() if not i.isalpha() and (len(i) > 7 or not i.isdigit()))
        self._known = dict.fromkeys((name.casefold() for name in distinct), "a participant's id")
        self._known |= dict.fromkeys((*ids, *raters), "a pseudonym")

    def redact(self, text: str, counts: Counter[str]) -> str:
        for kind, found in list(self._find(text)):
            counts[kind] += text.count(found)
            text = text.replace(found, "[removed]")
        return text

    def refuse_any(self, name: str, text: str) -> None:
        for kind, found in self._find(text):
            line = text.count("\n", 0, text.index(found)) + 1
            raise EmpathyKitError(
                f"{name} would hold {kind} on line {line}: '{found}'. It comes from the study's "
                "title, its question or one of its names; change it there. Nothing was written."
            )

    def _find(self, text: str) -> Iterator[tuple[str, str]]:
        yield from (
            ("an email address", f)
            for f in dict.fromkeys(EMAIL.findall(text) if "@" in text else ())
        )
        for run in dict.fromkeys(_RUN.findall(text)):
            whole = run.strip(".:-")
            if whole in self._harmless and whole.casefold() not in self._known:
                continue
            yield from (("an IP address", found) for found in IP_ADDRESS.findall(run))
            for word in dict.fromkeys(
                (whole, *re.split(r"[.:]", whole), *re.split(r"[._:-]", whole))
            ):
                shapes = (kind for kind, shape in _SHAPES.items() if shape.fullmatch(word))
                if len(word) > 5 and (kind := self._known.get(word.casefold()) or next(shapes, "")):
                    yield kind, word
