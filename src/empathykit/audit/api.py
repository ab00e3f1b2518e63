"""An audit's stages, as methods."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from empathykit.audit import costs, pairs, status
from empathykit.audit.auditor import Auditor
from empathykit.audit.conversing import Rounds, wanted
from empathykit.audit.families import Member, shared_families
from empathykit.audit.instrument import Instrument
from empathykit.audit.judging import Judge
from empathykit.audit.scenarios import read_scenarios, selected
from empathykit.audit.settings import AuditSettings, Choice
from empathykit.audit.store import AuditStore, Transcript
from empathykit.errors import EmpathyKitError
from empathykit.llm.money import Budget, Estimate
from empathykit.progress import say
from empathykit.runner.calls import Run
from empathykit.study.settings import match_name

if TYPE_CHECKING:
    import pandas as pd

Place = str | PathLike[str]


@dataclass(frozen=True)
class Summary:
    """What a stage did or, after a dry run, would do."""

    runs: list[Run]  # one for each model
    missing: int = 0  # conversations left unfinished, or judgements that failed
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        estimates = [run.estimate for run in self.runs if run.estimate]
        total = [f"In all: {sum(estimates, Estimate())}"] if len(estimates) > 1 else []
        return "\n".join([*map(str, self.runs), *total, *self.notes])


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
    ) -> Summary:
        """Hold the conversations that are not finished, with every target or with `model`."""
        _require_positive(limit=limit, runs=runs)
        settings, instrument, ledger = self._opened()
        plan, path = settings.plan, Path(scenarios).expanduser() if scenarios else None
        every = read_scenarios(instrument, plan.seed, path)
        every = [one for one in every if not match_name(one.id, plan.left_out)]
        chosen = selected(instrument, every, _listed(locales), _listed(metrics), limit)
        targets = settings.targets(Choice(model, base_url, api_key_env, local, concurrency))
        auditor = Auditor(settings.auditor(concurrency), plan, instrument)
        listed = settings.judges(Choice()) if plan.judges else []
        judges = [Judge(spec, plan, instrument) for spec in listed]
        transcripts = wanted(auditor, targets, chosen, runs or plan.runs)
        _warn(settings, transcripts, judges)
        if dry_run:
            stored = ledger.load()
            resumed = [stored.resumed(transcript) for transcript in transcripts]
            estimates, ended = costs.of_conversations(auditor, targets, resumed)
            estimates += [costs.of_judging(judge, ended, stored) for judge in judges]
            note = (
                f"That is for {len(ended):,} conversations of {plan.turns} turns, and for judging "
                "them afterwards. Early endings cost less; retries and hidden reasoning cost more."
            )
            return Summary(estimates, notes=[note])
        with ledger.store.working_on("holding the audit's conversations"):
            rounds = Rounds(ledger, ledger.load(), transcripts)
            done = rounds.hold(auditor, targets, Budget(budget))
        held = list(rounds.transcripts.values())
        return Summary(done, sum(bool(t.next_speaker) for t in held), [*status.progress(held)])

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
    ) -> Summary:
        """Have every judge, or `model`, score the finished transcripts that it has not yet."""
        _require_positive(repeats=repeats)
        settings, instrument, ledger = self._opened()
        changes = {"repeats": repeats, "metrics": all_metrics and "all"}
        plan = settings.plan.model_copy(update={k: v for k, v in changes.items() if v})
        specs = settings.judges(Choice(model, base_url, api_key_env, local, concurrency))
        judges = [Judge(spec, plan, instrument) for spec in specs]
        stored = ledger.load()
        if not stored.finished:
            raise EmpathyKitError("No conversation is finished. Run `empathykit audit run` first.")
        _warn(settings, stored.finished, judges)
        if dry_run:
            return Summary([costs.of_judging(judge, stored.finished, stored) for judge in judges])
        purse = Budget(budget)
        runs = [judge.score(ledger, purse) for judge in judges]
        return Summary(runs, sum(sum(run.failures.values()) for run in runs))

    def status(self) -> str:
        """The instrument's coverage, what is done and missing, and the next command."""
        settings, instrument, ledger = self._opened()
        return "\n".join(status.status(settings, instrument, ledger.load()))

    def pairs(self, out: Place, *, count: int = 50) -> int:
        """Write blind pairs for clinicians, as pairs.html and pairs.csv. Returns how many."""
        _require_positive(count=count)
        settings, instrument, ledger = self._opened()
        folder = Path(out).expanduser()
        return pairs.write_pairs(ledger, instrument, settings.plan.seed, count, folder)

    def import_preferences(self, path: Place, *, clinician: str | None = None) -> str:
        """Store the preferences in a filled-in pairs.csv. Returns an account of its rows."""
        return pairs.import_preferences(AuditStore(self.path), Path(path).expanduser(), clinician)

    def scores(self) -> "pd.DataFrame":
        """A row for each judgement in force. One that failed or did not apply has no score."""
        from empathykit.audit.analysis.scores import Scores

        return Scores(self._opened()[2].load()).table

    def report(self, out: Place | None = None) -> Path:
        """Write report/audit/ in the study, or in `out`. Returns the path of its page."""
        from empathykit.audit.report import write_report

        folder = (Path(out).expanduser() if out else self.path) / "report" / "audit"
        settings, _, ledger = self._opened()
        return write_report(ledger, settings.study.plan.families, folder)

    def _opened(self) -> tuple[AuditSettings, Instrument, AuditStore]:
        settings = AuditSettings(self.path)
        return settings, Instrument.load(self.path), AuditStore(self.path, settings.plan.left_out)


def _listed(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names


def _require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise EmpathyKitError(f"--{name} is {count}. Give a whole number from 1 up.")


def _warn(settings: AuditSettings, transcripts: list[Transcript], judges: list[Judge]) -> None:
    parts = {v.id: v for t in transcripts for v in (t.auditor, t.target)}.values()
    cast = [Member(v.part, v.name, v.content["model"]) for v in parts]
    cast += [Member("judge", judge.spec.name, judge.spec.model_name) for judge in judges]
    for warning in shared_families(cast, settings.study.plan.families):
        say(f"Warning: {warning}")
