"""A study's stages, as methods. Each imports its own code, so that opening a study is quick."""

from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Literal, Self

import empathykit
from empathykit.api.companions import COMPANIONS
from empathykit.api.planning import Planning
from empathykit.api.status import Status, study_status
from empathykit.errors import EmpathyKitError
from empathykit.io import frames
from empathykit.llm.money import Budget
from empathykit.progress import say
from empathykit.runner.options import Options, choose_specs
from empathykit.study.settings import Settings
from empathykit.study.settings.layout import lay_out
from empathykit.study.store import Store
from empathykit.study.store.private import Private
from empathykit.study.views.exclusions import People


class Study(Planning):
    """The study in a folder. Every call reads the settings and records afresh."""

    def __init__(self, path: str | PathLike[str] = ".") -> None:
        super().__init__(path)
        self._settings()

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    @classmethod
    def init(cls, path: str | PathLike[str]) -> Self:
        """Lay out a study in `path`. Files that are there already are left alone."""
        lay_out(Path(path).expanduser())
        return cls(path)

    def status(self) -> Status:
        """What is done, missing and failed, and the next command."""
        return study_status(self._settings(), self._store)

    def items(
        self,
        path: str | PathLike[str] | None = None,
        *,
        count: int | None = None,
        min_words: int | None = None,
        seed: int | None = None,
        replace: bool = False,
        columns: Mapping[str, str] | None = None,
        where: Mapping[str, str | Sequence[str]] | None = None,
    ) -> "empathykit.Draw":
        """Draw the prompts from EmpatheticDialogues, or from the corpus or table at `path`.

        For a table, `columns` says which column has a role, and `where` which rows to read.
        """
        from empathykit.generation.items import draw_items

        return draw_items(
            self._settings(),
            self._store,
            _optional(path),
            count=count,
            min_words=min_words,
            seed=seed,
            replace=replace,
            columns=columns or {},
            where=where or {},
        )

    def generate(
        self,
        model: str | None = None,
        *,
        base_url: str | Sequence[str] | None = None,
        api_key_env: str | None = None,
        local: bool = False,
        concurrency: int | None = None,
        limit: int | None = None,
        dry_run: bool = False,
        budget: float | None = None,
        batch: bool = False,
    ) -> "list[empathykit.Run]":
        """Make the responses that are missing, for the first `limit` prompts or for all.

        `model` picks one configured model or, with `base_url` or `local`, any other. Calls that
        fail are counted in the result; a model that cannot run raises, after the others have run.
        A `dry_run` only fills in each result's `estimate`. `budget` is the most that this call may
        spend. `batch` submits the work to OpenAI's Batch API, and any later call collects it.
        """
        from empathykit.applicability.generating import under_labels
        from empathykit.generation.generate import generate, generation_job

        options = Options(
            model, base_url, api_key_env, local, concurrency, limit, dry_run, batch, Budget(budget)
        )
        settings = self._settings()
        specs = choose_specs(settings, "generate", options)
        jobs = [generation_job(settings, spec) for spec in specs]
        return generate(self._store, [under_labels(self._store, job) for job in jobs], options)

    def import_responses(
        self,
        path: str | PathLike[str],
        source: str | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        where: Mapping[str, str | Sequence[str]] | None = None,
    ) -> "list[empathykit.Run]":
        """Store a table of responses that were made elsewhere, as one source or several."""
        from empathykit.generation.outside import import_responses

        table = Path(path).expanduser()
        return import_responses(
            self._settings(), self._store, table, source, columns or {}, where or {}
        )

    def judge(
        self,
        model: str | None = None,
        *,
        base_url: str | Sequence[str] | None = None,
        api_key_env: str | None = None,
        local: bool = False,
        concurrency: int | None = None,
        limit: int | None = None,
        dry_run: bool = False,
        budget: float | None = None,
        batch: bool = False,
    ) -> "list[empathykit.Run]":
        """Have the judges rate what they have not rated yet. The options are `generate`'s."""
        from empathykit.evaluation.judges.judge import run_judges

        options = Options(
            model, base_url, api_key_env, local, concurrency, limit, dry_run, batch, Budget(budget)
        )
        return run_judges(self._settings(), self._store, options)

    def assign(self, *, dry_run: bool = False) -> "empathykit.Assignment":
        """Make the participants' lists that are missing. Those that exist never change."""
        from empathykit.evaluation.assignment.assign import assign

        return assign(self._settings(), self._store, dry_run)

    def serve(self, port: int = 8000, *, host: str = "127.0.0.1", preview: bool = False) -> None:
        """Run the rating site until it is interrupted. A `preview` stores nothing."""
        from empathykit.evaluation.site.server import serve

        serve(self._settings(), self._store, host, port, preview, COMPANIONS)

    def pack(
        self,
        platform: Literal["qualtrics", "mturk", "label-studio"],
        out: str | PathLike[str] | None = None,
    ) -> "empathykit.Pack":
        """Write the unfilled lists as another platform's files, into data/packs/ or `out`."""
        from empathykit.evaluation.packs import write_pack

        return write_pack(self._settings(), self._store, platform, _optional(out))

    def import_ratings(
        self,
        path: str | PathLike[str],
        *,
        codes: Mapping[str, str] | None = None,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        where: Mapping[str, str | Sequence[str]] | None = None,
        source: str | None = None,
        condition: str | None = None,
        design: str | PathLike[str] | None = None,
        prolific: str | PathLike[str] | None = None,
        source_versions: Collection[str] = (),
        missing: Sequence[str | float] = (),
        skip: Sequence[str] = (),
        preview: bool = False,
        save: bool = False,
    ) -> "empathykit.Imported":
        """Store people's ratings from a platform's export or any table, whole or not at all.

        `codes` says which label a number means, `columns` which column has a role, and `where`
        which rows to read. `missing` lists codes for no answer, and `skip` items or columns to
        leave out. `save` keeps those five in the study. `source`, `condition` and `design` say
        what was shown, where the file does not. `source_versions` says which responses were rated,
        if a source was generated more than once. A `preview` stores nothing, and has `ratings`.
        """
        from empathykit.api.importing import import_file
        from empathykit.evaluation.importing.request import Request

        if preview and save:
            raise EmpathyKitError("A preview stores nothing. Save the options when you import.")
        request = Request(
            Path(path).expanduser(),
            codes,
            columns or {},
            where or {},
            source,
            _optional(design),
            _optional(prolific),
            source_versions,
            [missing] if isinstance(missing, str) else list(map(str, missing)),
            [skip] if isinstance(skip, str) else skip,
            condition,
        )
        settings = self._settings()
        imported = import_file(settings, self._store, request, preview)
        if save and imported.unit == "ratings":
            request.save(self.path, settings.importing)
        return imported

    def undo_import(self, name: str | PathLike[str]) -> str:
        """Take back an import, named by its file or its id. Returns what changed, in words."""
        from empathykit.evaluation.importing.undoing import undo_import

        return undo_import(self._settings(), self._store, fspath(name))

    def participants(self) -> str:
        """Who counts and who does not, the design checks and the imports, in words."""
        from empathykit.evaluation.participants import overview
        from empathykit.study.store.pseudonyms import Pseudonyms

        contents = self._store.load()
        ids = Pseudonyms(self._store, contents, create=False).ids()
        return overview(People(self._settings(), contents), ids)

    def payments(self, bonus: str | float | None = None) -> "empathykit.Payments":
        """Write approval lists and, with `bonus`, bonus lists, into data/private/payments/."""
        from empathykit.evaluation.payments import write_payments

        return write_payments(self._settings(), self._store, bonus)

    def withdraw(self, participant: str) -> "empathykit.Withdrawal":
        """Erase one participant, named by their id or pseudonym. This cannot be undone."""
        from empathykit.study.privacy.withdrawal import withdraw

        return withdraw(Store(self.path), COMPANIONS, participant)

    def release(
        self, out: str | PathLike[str] | None = None, *, texts: bool = True
    ) -> "empathykit.Release":
        """Write a de-identified data package into `release/` in the study, or into `out`."""
        from empathykit.study.privacy.release import write_release

        folder = _optional(out) or self.path / "release"
        return write_release(self._settings(), self._store, COMPANIONS, folder, texts)

    def table(
        self, name: Literal["responses", "ratings", "comparisons", "participants", "unrated"]
    ) -> "frames.DataFrame":
        """The responses, ratings or choices that count, the people, or what nobody has rated."""
        from empathykit.io.tables.cells import fold
        from empathykit.study.views import tables
        from empathykit.study.views.moderators import known_columns

        contents = self._store.load()
        people = People(self._settings(), contents)
        if name == "responses":
            return tables.responses_table(contents)
        if name in ("ratings", "comparisons"):
            known = {fold(title) for _, title in known_columns(contents)}
            columns = [each for each in people.settings.plan.columns if fold(each) in known]
            table_of = tables.ratings_table if name == "ratings" else tables.comparisons_table
            return table_of(people.settings, contents, timed=True, columns=columns)
        if name == "participants":
            return tables.participants_table(people)
        if name == "unrated":
            return tables.unrated_table(people)
        raise EmpathyKitError(
            f"There is no table '{name}'. Ask for responses, ratings, comparisons, participants "
            "or unrated."
        )

    def report(self, out: str | PathLike[str] | None = None) -> Path:
        """Write `report/` in the study, or in `out`. Returns the path of the page."""
        folder = _optional(out) or self.path
        return self._without_late_withdrawals(lambda: self.results().write(folder))

    def results(self) -> "empathykit.Findings":
        """What the report would say, as objects and data frames. Writes nothing."""
        from empathykit.api.report import findings_of

        return findings_of(self._settings(), self._store)

    def agreement(
        self,
        out: str | PathLike[str] | None = None,
        *,
        experts: str | Sequence[str] | None = None,
        epsilon: float | None = None,
    ) -> Path:
        """Write `report/agreement/` in the study, or in `out`. Returns the path of the page.

        `experts` names people by id or pseudonym, or by the file that their ratings came from.
        """
        from empathykit.report.agreement import agreement_in_study

        folder = _optional(out) or self.path
        return self._without_late_withdrawals(
            lambda: agreement_in_study(self._settings(), self._store, folder, experts, epsilon)
        )

    @property
    def _store(self) -> Store:
        """Whatever is asked next first finishes any withdrawal that was interrupted."""
        store = Store(self.path)
        if Private(store.folder).unfinished() or store.site.withdrawing():
            from empathykit.study.privacy.withdrawal import finish_withdrawals

            try:
                finish_withdrawals(store, COMPANIONS)
            except (EmpathyKitError, OSError) as error:
                say(f"Warning: a withdrawal could not be finished. {error}")
        return store

    def _without_late_withdrawals(self, write: Callable[[], Path]) -> Path:
        """Someone can withdraw while the models are fitted. The page is then written again."""
        while True:
            before = Private(self._store.folder).withdrawn()
            page = write()
            if Private(self._store.folder).withdrawn() == before:
                return page
            say("Someone withdrew meanwhile, so the report is written again.")

    def _settings(self) -> Settings:
        return Settings.load(self.path)


def _optional(path: str | PathLike[str] | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
