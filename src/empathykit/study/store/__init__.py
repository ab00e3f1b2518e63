"""A study's journals, and the locks that let several commands share them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from empathykit.progress import say
from empathykit.study.records import digest
from empathykit.study.settings import DESIGN, Design
from empathykit.study.settings.toml import read_settings
from empathykit.study.store import declared
from empathykit.study.store.contents import Contents
from empathykit.study.store.declared import Declared
from empathykit.study.store.journal import R
from empathykit.study.store.private import Private
from empathykit.study.store.site_file import SiteFile


class Store:
    def __init__(self, root: Path) -> None:
        """The design is read once, so that editing it cannot upset a command that is running."""
        self.folder = root / "data"
        self.design = read_settings(root / DESIGN, Design) if (root / DESIGN).exists() else Design()
        self.items = declared.ITEMS.open(self.folder)
        self.responses = declared.RESPONSES.open(self.folder)
        self.ratings = declared.RATINGS.open(self.folder)
        self.raters = declared.RATERS.open(self.folder)
        self.submissions = declared.SUBMISSIONS.open(self.folder)
        self.recipes = declared.RECIPES.open(self.folder)
        self.batches = declared.BATCHES.open(self.folder)
        self.lists = declared.LISTS.open(self.folder)
        self.site = SiteFile(self.folder / "site.sqlite")

    def load(self, with_withdrawn: bool = False) -> Contents:
        """`with_withdrawn` is for erasing them."""
        # A record is written after those that it refers to, so reading in the opposite order
        # gives a consistent picture even while another command is writing.
        site, private = self.site.read(), Private(self.folder)

        def of_people(journal: Declared[R], on_site: list[R]) -> list[R]:
            records = journal.with_withdrawn(self.folder).read() + on_site
            if with_withdrawn:
                return records
            if site.withdrawing:
                records = [each for each in records if journal.person(each) not in site.withdrawing]
            return private.without_withdrawn(records, journal.person)

        ratings = of_people(declared.RATINGS, site.ratings)
        raters = of_people(declared.RATERS, site.raters)
        submissions = of_people(declared.SUBMISSIONS, site.submissions)
        items = self.items.read()
        responses = self.responses.read()
        recipes, batches = self.recipes.read(), self.batches.read()
        records = items, responses, ratings, raters, recipes, batches, submissions
        return Contents(*records, self.design, self.lists.read)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold this to write to any journal, and over any check that the write relies on."""
        with self._lock("write", "Waiting for another command to finish writing...", patience=5):
            yield

    @contextmanager
    def working_on(self, task: str) -> Iterator[None]:
        """Keeps two commands from doing, and paying for, the same work."""
        with self._lock(
            f"run-{digest(task)}", f"Waiting for another command that is {task}...", patience=0
        ):
            yield

    def is_working(self) -> bool:
        """Whether some command is generating or judging."""
        from filelock import FileLock, Timeout

        try:
            for path in (self.folder / ".locks").glob("run-*"):
                with FileLock(path, timeout=0):
                    pass
        except Timeout:
            return True
        return False

    @contextmanager
    def _lock(self, name: str, notice: str, patience: float) -> Iterator[None]:
        """The operating system holds the lock, so a killed command never leaves one behind."""
        from filelock import FileLock, Timeout

        folder = self.folder / ".locks"
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / name)
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            say(notice)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
