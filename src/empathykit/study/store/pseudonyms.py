"""Keyed pseudonyms for participants. The id maps never leave data/private/."""

import re
import secrets
from collections.abc import Iterable, Mapping
from functools import lru_cache

from empathykit.errors import EmpathyKitError
from empathykit.io.tables.cells import plain_id
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.private import Private

PROLIFIC_ID = re.compile(r"[0-9a-f]{24}", re.IGNORECASE)
MTURK_ID = re.compile(r"A(?=[A-Z]*\d)[0-9A-Z]{10,20}")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
IP_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
    r"|(?<![\w:])(?:(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
    r"|(?:[0-9a-f]{1,4}:){2,6}(?::[0-9a-f]{1,4}){1,5})(?![\w:])",
    re.IGNORECASE,
)

_SITE_IDS = "site"
_ALIAS = re.compile(r"\s*@email\.prolific\.(com|co|ac)$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\$\{.*\}|%7B.*%7D|null|undefined", re.IGNORECASE)


def clean_id(cell: str) -> str:
    """An id as it was meant. People type their Prolific email alias; a link may pass no id."""
    name = _ALIAS.sub("", plain_id(cell))
    if _PLACEHOLDER.fullmatch(name):
        return ""
    return name.lower() if PROLIFIC_ID.fullmatch(name) else name


class Pseudonyms(Private):
    """To change anything, make and use this while holding the store's write lock."""

    def __init__(self, store: Store, contents: Contents, create: bool = True) -> None:
        """Without `create`, nothing is written, and a key that is not there is done without."""
        super().__init__(store.folder)
        path = self.folder / "key"
        used = {
            b.details["key_check"] for b in contents.batches.values() if "key_check" in b.details
        }
        if create and not path.exists() and not used:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self.write(".gitignore", "*\n")
            self.write("key", secrets.token_hex(32))
            self._key = path.read_bytes()
        self.key_check = self.sign("key check")
        if create and used - {self.key_check}:
            raise EmpathyKitError(
                f"{path} is missing, or is not the key that this study's pseudonyms were made "
                "with, so a returning rater would count as a new one. Restore data/private/ "
                "from the original study."
            )
        self.of = lru_cache(2**18)(lambda name: "r" + self.sign(f"rater {name.casefold()}"))

    def ids(self) -> dict[str, str]:
        """Whose pseudonym is whose, so that the researcher can pay or answer a participant."""
        # The site keeps a file for each, so that it never waits for the store's lock.
        on_site = (self.folder / _SITE_IDS).glob("r*")
        return {path.name: path.read_text("utf-8") for path in on_site} | self._read("raters.json")

    def remember_one(self, participant: str) -> None:
        """Safe without the write lock."""
        name = f"{_SITE_IDS}/{self.of(participant)}"
        if not (self.folder / name).exists():
            self.write(name, participant)

    def forget_one(self, rater: str) -> None:
        """Undoes `remember_one`."""
        for path in (self.folder / _SITE_IDS).glob(f"*{rater}*"):  # with any unfinished draft
            path.unlink()

    def assignments(self) -> dict[str, dict[str, str]]:
        """For a submission, the platform's ids that paying for it takes."""
        return self._read("assignments.json")

    def remember(
        self, participants: Iterable[str], assignments: Mapping[str, Mapping[str, str]]
    ) -> None:
        """An email or IP address that serves as an id gives a pseudonym, and is not kept."""
        kept = (name for name in participants if "@" not in name and not IP_ADDRESS.search(name))
        self._keep("raters.json", {self.of(name): name for name in kept} | self.ids())
        if assignments:
            self._keep("assignments.json", {**assignments, **self.assignments()})

    def owed(self) -> dict[str, str]:
        """The ids of those who withdrew at the debriefing. They are kept for payment alone."""
        marks = self.withdrawn()
        marks -= {self.mark(each.rater) for each in self.unfinished().values() if not each.keeps_id}
        ids = self.ids() if marks else {}
        return {rater: name for rater, name in ids.items() if self.mark(rater) in marks}

    def forget(self, rater: str) -> None:
        ids, assignments = self.ids(), self.assignments()
        self.forget_one(rater)
        if ids.pop(rater, None):
            self._keep("raters.json", ids)
        others = {key: ids for key, ids in assignments.items() if ids["rater"] != rater}
        if others != assignments:
            self._keep("assignments.json", others)
