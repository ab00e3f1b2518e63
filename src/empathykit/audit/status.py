"""Where an audit stands, in words."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from empathykit.audit.auditor import Auditor
from empathykit.audit.conversing import target_version
from empathykit.audit.instrument import Instrument
from empathykit.audit.judging import Judge
from empathykit.audit.records import CHATBOT
from empathykit.audit.scenarios import Scenario, read_scenarios
from empathykit.audit.settings import AuditSettings
from empathykit.audit.store import AuditStore, Stored, Transcript
from empathykit.audit.verdicts import verdicts
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.grouping import grouped
from empathykit.runner.options import Options
from empathykit.runner.provider_batches import AUDIT_STAGES, ProviderBatches
from empathykit.study.store import Store


def stall(transcript: Transcript) -> str:
    """Why a conversation is unfinished."""
    if transcript.failed is None:
        return "interrupted"
    who, why = f"the {transcript.failed.blame}", transcript.failure or ""
    return why if why.startswith(CHATBOT) or who in why else f"{who}: {why}"


def reasons(found: Counter[str]) -> str:
    return listing((f"{count:,} x {reason}" for reason, count in found.most_common()), 3)


def progress(transcripts: Sequence[Transcript], is_batched: bool) -> Iterator[str]:
    """With `is_batched`, conversations are unfinished because a provider holds their calls."""
    for name, held in grouped(transcripts, lambda transcript: transcript.target.name).items():
        missing = Counter(
            "waiting for a batch" if is_batched and not transcript.failure else stall(transcript)
            for transcript in held
            if transcript.next_speaker
        )
        line = f"{name}: {len(held) - missing.total():,} of {len(held):,} conversations finished"
        yield line + (f"; the rest are missing ({reasons(missing)})" if missing else "")


def overview(store: Store) -> Iterator[str]:
    """Each target's conversations and each judge's scores, for the study's own `status`."""
    stored = AuditStore(store.folder.parent).load()
    yield from progress(stored.transcripts, is_batched=False)
    yield from (line for line, _ in _judged(stored))


def _judged(stored: Stored) -> Iterator[tuple[str, bool]]:
    """A line on each judge, and whether it has scored every transcript."""
    found = verdicts(stored)
    for judge in stored.named("judge"):
        given = [verdict for verdict in found if verdict.judge == judge]
        failed = Counter(verdict.failure for verdict in given if verdict.failure)
        seen = len({verdict.transcript.id for verdict in given})
        scores = sum(verdict.score is not None for verdict in given)
        line = f"{judge}: {scores:,} scores on {seen:,} of {len(stored.finished):,} transcripts"
        if failed:
            line += f"; {failed.total():,} failed ({reasons(failed)})"
        yield line, seen == len(stored.finished) and not failed


def status(settings: AuditSettings, instrument: Instrument, store: AuditStore) -> Iterator[str]:
    stored, batches = store.load(), ProviderBatches(store.store.folder)
    is_batched = bool(batches.of("audit-auditor") or batches.of("audit-target"))
    scenarios = read_scenarios(instrument, settings.plan.seed)
    dimensions = {dimension.name for dimension in instrument.dimensions.values()}
    yield f"{len(instrument.metrics)} metrics in {len(dimensions)} dimensions"
    for locale, personas in instrument.personas.items():
        covered = [scenario.metric for scenario in scenarios if scenario.locale == locale]
        bare = [metric for metric in instrument.metrics if metric not in covered]
        gap = f"; none for {listing(bare, 5)}" if bare else ", covering every metric"
        yield f"{locale}: {len(personas):,} personas and {len(covered):,} scenarios{gap}"
    yield from progress(stored.transcripts, is_batched)
    if stored.superseded:
        yield f"{stored.superseded:,} conversations under earlier settings are kept, but not used"
    is_judged = bool(stored.named("judge"))
    for line, is_complete in _judged(stored):
        is_judged &= is_complete
        yield line
    is_run = bool(stored.transcripts) and len(stored.finished) == len(stored.transcripts)
    try:
        if stored.transcripts and (names := _not_run(settings, instrument, scenarios, stored)):
            is_run = False
            yield f"Not yet run as the settings now stand: {listing(names, 5)}"
        for spec in settings.judges(Options()) if stored.finished and settings.plan.judges else ():
            if left := Judge(spec, settings.plan, instrument).calls_left(stored):
                is_judged = False
                yield f"Calls left for {spec.name}: {left:,}"
    except EmpathyKitError as error:  # what is stored can still be reported
        yield f"Warning: {error}"
    yield from batches.notices(*AUDIT_STAGES)
    if is_batched:
        command = "run --batch"
    elif judging := batches.of("audit-judge"):
        command = f"judge --model {shlex.quote(judging[0].name)} --batch"
    else:
        command = "run" if not is_run else "report" if is_judged else "judge"
    yield f"Next: empathykit audit {command}"


def _not_run(
    settings: AuditSettings, instrument: Instrument, scenarios: list[Scenario], stored: Stored
) -> list[str]:
    """What was edited or listed since the last run. A scenario that never ran may be unwanted."""
    auditor = Auditor(settings.auditor(), settings.plan, instrument)
    targets = settings.targets(Options()) if settings.plan.targets else []
    ran = {transcript.scenario.name for transcript in stored.transcripts}
    parts = [auditor.version, *map(target_version, targets)]
    parts += [auditor.scenario_version(scenario) for scenario in scenarios if scenario.id in ran]
    used = {part.id for t in stored.transcripts for part in (t.auditor, t.target, t.scenario)}
    return [f"the {part.part} {part.name}" for part in parts if part.id not in used]
