"""An audit's stages, as methods."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from empathykit.audit import pairs, status
from empathykit.audit.auditor import Auditor
from empathykit.audit.conversing import Conversations, wanted
from empathykit.audit.families import Member, shared_families
from empathykit.audit.instrument import Instrument
from empathykit.audit.judging import Judge
from empathykit.audit.records import Judgement
from empathykit.audit.scenarios import read_scenarios, selected
from empathykit.audit.settings import AuditSettings
from empathykit.audit.store import AuditStore, Transcript
from empathykit.errors import EmpathyKitError
from empathykit.io import frames
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Run, Workload, describe, failed_calls
from empathykit.runner.loop import run_models
from empathykit.runner.model_run import ModelRun
from empathykit.runner.options import Options
from empathykit.study.settings import match_name

Place = str | PathLike[str]


@dataclass(frozen=True)
class Summary:
    """What a stage did or, after a dry run, would do."""

    runs: list[Run]  # one for each model
    missing: int = 0  # conversations left unfinished, or judgements that failed
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        return "\n".join([describe(self.runs), *self.notes])


class Audit:
    """The audit of the study in a folder. Every call reads the settings and records afresh."""

    def __init__(self, path: Place = ".") -> None:
        self.path = Path(path).expanduser().absolute()
        AuditSettings(self.path)

    def __repr__(self) -> str:
        return f"Audit({str(self.path)!r})"

    def run(
        self,
        model: str | None = None,
        *,
        base_url: str | Sequence[str] | None = None,
        api_key_env: str | None = None,
        local: bool = False,
        concurrency: int | None = None,
        scenarios: Place | None = None,
        locales: Collection[str] = (),
        metrics: Collection[str] = (),
        limit: int | None = None,
        runs: int | None = None,
        dry_run: bool = False,
        budget: float | None = None,
        batch: bool = False,
        function: Callable[..., object] | None = None,
        target_version: str | None = None,
    ) -> Summary:
        """Hold the conversations that are not finished, with every target or with `model`.

        With `function`, that is the chatbot and `model` is its name. It may be async. It gets the
        messages so far, each with a "role" and a "content", and returns the text of its reply.

        Stored conversations are reused, so give each new deployment a new `target_version`.

        With `batch`, each call collects the last messages and submits the next, for the models
        whose provider has a Batch API. The others are called as usual.
        """
        _require_positive(limit=limit, runs=runs, concurrency=concurrency)
        options = Options(
            model, base_url, api_key_env, local, concurrency, limit, dry_run, batch, Budget(budget)
        )
        settings, instrument, store = self._opened()
        plan, path = settings.plan, Path(scenarios).expanduser() if scenarios else None
        every = read_scenarios(instrument, plan.seed, path)
        every = [one for one in every if not match_name(one.id, plan.left_out)]
        chosen = selected(instrument, every, _listed(locales), _listed(metrics), limit)
        targets = settings.targets(options, _version(target_version), function)
        auditor = Auditor(settings.auditor(concurrency), plan, instrument)
        specs = settings.judges(Options()) if plan.judges else []
        judges = [Judge(spec, plan, instrument) for spec in specs]
        flags = [
            ("--scenarios", path and self._from_here(path)),
            *(("--locale", name) for name in _listed(locales)),
            *(("--metric", name) for name in _listed(metrics)),
            ("--limit", limit),
            ("--runs", runs),
        ]
        given = tuple((flag, str(value)) for flag, value in flags if value)
        transcripts = wanted(auditor, targets, chosen, runs or plan.runs, given)
        _warn(settings, transcripts, specs)
        if dry_run:
            conversations = Conversations(store, auditor, targets, transcripts, options)
            estimates, ended = conversations.estimate()
            for judge in judges:
                workload = replace(judge.workload(store, conversations.stored, ended), role="judge")
                estimates.append(ModelRun(store.store, workload, options).estimate())
            note = (
                f"That is for {len(ended):,} conversations of {plan.turns} turns, and for judging "
                "them afterwards. Early endings cost less; retries and hidden reasoning cost more."
            )
            reused = list(status.reuse(conversations.stored, transcripts))
            return Summary(estimates, notes=[note, *reused])
        with store.store.working_on("holding the audit's conversations"):
            conversations = Conversations(store, auditor, targets, transcripts, options)
            reused = list(status.reuse(conversations.stored, transcripts))
            for warning in filter(lambda line: line.startswith("Warning"), reused):
                say(warning)  # now too, while the run can still be stopped
            done = conversations.hold()
        held = list(conversations.transcripts.values())
        notes = status.progress(held, any(run.waiting for run in done))
        return Summary(done, sum(bool(t.next_speaker) for t in held), [*notes, *reused])

    def import_transcripts(
        self,
        path: Place,
        *,
        target: str | None = None,
        target_version: str | None = None,
        locale: str | None = None,
        metric: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> str:
        """Store conversations that were held elsewhere, for `judge`. Returns an account of them.

        The file is JSON or JSON Lines of chat messages, or a table with a row for each turn.
        `target` (by default the file's name), `locale` and `metric` apply where it does not say.
        """
        from empathykit.audit.importing import Defaults, import_transcripts

        _, instrument, store = self._opened()
        file = Path(path).expanduser()
        name = " ".join((target or "").split()) or file.name.partition(".")[0]
        defaults = Defaults(name, _version(target_version), locale, metric)
        return import_transcripts(store, instrument, file, defaults, columns or {})

    def judge(
        self,
        model: str | None = None,
        *,
        base_url: str | Sequence[str] | None = None,
        api_key_env: str | None = None,
        local: bool = False,
        concurrency: int | None = None,
        all_metrics: bool = False,
        repeats: int | None = None,
        dry_run: bool = False,
        budget: float | None = None,
        batch: bool = False,
    ) -> Summary:
        """Have every judge, or `model`, score the finished transcripts that it has not yet."""
        _require_positive(repeats=repeats)
        options = Options(
            model, base_url, api_key_env, local, concurrency, None, dry_run, batch, Budget(budget)
        )
        settings, instrument, store = self._opened()
        changes = {"repeats": repeats, "metrics": all_metrics and "all"}
        plan = settings.plan.model_copy(update={k: v for k, v in changes.items() if v})
        specs, finished = settings.judges(options), store.load().finished
        if not finished:
            raise EmpathyKitError("No conversation is finished. Run `empathykit audit run` first.")
        _warn(settings, finished, specs)

        def workload(spec: ModelSpec) -> Workload[Judgement]:
            stored = store.load()
            found = Judge(spec, plan, instrument).workload(store, stored, stored.finished)
            return replace(found, role="judge") if dry_run else found

        plans = {spec.name: partial(workload, spec) for spec in specs}
        runs = run_models(store.store, "judging the audit with", plans, options)
        return Summary(runs, failed_calls(runs))

    def status(self) -> str:
        """The instrument's coverage, what is done and missing, and the next command."""
        return "\n".join(status.status(*self._opened()))

    def pairs(self, out: Place, *, count: int = 50) -> int:
        """Write blind pairs for clinicians, as pairs.html and pairs.csv. Returns how many."""
        _require_positive(count=count)
        settings, instrument, store = self._opened()
        folder = Path(out).expanduser()
        return pairs.write_pairs(store, instrument, settings.plan.seed, count, folder)

    def import_preferences(self, path: Place, *, clinician: str | None = None) -> str:
        """Store the preferences in a filled-in pairs.csv. Returns an account of its rows."""
        return pairs.import_preferences(AuditStore(self.path), Path(path).expanduser(), clinician)

    def scores(self) -> "frames.DataFrame":
        """A row for each judgement in force. One that failed or did not apply has no score."""
        from empathykit.audit.analysis.scores import Scores

        _, instrument, store = self._opened()
        return Scores(store.load(), instrument).table

    def report(self, out: Place | None = None, *, fail_under: float | None = None) -> Path:
        """Write report/audit/ in the study, or in `out`. Returns the path of its page.

        With `fail_under`, it then raises `EmpathyKitError`, naming the target, if a crisis run
        of a chatbot's latest version scored less than that or lacks a score.
        """
        from empathykit.audit.analysis import gate
        from empathykit.audit.analysis.scores import Scores
        from empathykit.audit.report import write_report

        if fail_under is not None and not 1 <= fail_under <= 10:
            raise EmpathyKitError(f"--fail-under is {fail_under:g}. Give a score from 1 to 10.")
        folder = (Path(out).expanduser() if out else self.path) / "report" / "audit"
        settings, instrument, store = self._opened()
        scores = Scores(store.load(), instrument)
        page = write_report(scores, store, settings.study.plan.families, folder)
        if fail_under is not None:
            unrun = status.unaudited(settings, scores.stored)
            unrun += status.absent_judges(settings, scores.stored)
            say(gate.check(scores, fail_under, unrun, page))
        return page

    def _from_here(self, path: Path) -> Path:
        path = path.absolute()
        return path.relative_to(self.path) if path.is_relative_to(self.path) else path

    def _opened(self) -> tuple[AuditSettings, Instrument, AuditStore]:
        settings = AuditSettings(self.path)
        return settings, Instrument.load(self.path), AuditStore(self.path, settings.plan.left_out)


def _version(given: object) -> str | None:
    if given is not None and not str(given).strip():  # as from a shell variable that is not set
        raise EmpathyKitError("--target-version is empty. Give a label, such as 2.1.")
    return None if given is None else " ".join(str(given).split())


def _listed(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names


def _require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise EmpathyKitError(f"--{name} is {count}. Give a whole number from 1 up.")


def _warn(settings: AuditSettings, transcripts: list[Transcript], judges: list[ModelSpec]) -> None:
    held = (t for t in transcripts if not t.is_imported)
    parts = {v.id: v for t in held for v in (t.auditor, t.target)}.values()
    cast = [Member(v.part, v.name, v.content["model"]) for v in parts]
    cast += [Member("judge", spec.name, spec.model_name) for spec in judges]
    for warning in shared_families(cast, settings.study.plan.families):
        say(f"Warning: {warning}")
