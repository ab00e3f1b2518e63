"""Where an audit stands, in words."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from empathykit.audit import records
from empathykit.audit.auditor import Auditor
from empathykit.audit.instrument import Instrument
from empathykit.audit.judging import Judge
from empathykit.audit.records import CHATBOT, Version, chatbot_of, label
from empathykit.audit.scenarios import Scenario, read_scenarios
from empathykit.audit.settings import AUDIT, AuditSettings, example_targets
from empathykit.audit.store import AuditStore, Stored, Transcript, when_held
from empathykit.audit.targets.entry import Entry
from empathykit.audit.verdicts import verdicts
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.grouping import grouped
from empathykit.render.words import counted
from empathykit.runner.options import Options
from empathykit.runner.provider_batches import AUDIT_STAGES, ProviderBatches
from empathykit.study.settings import match_name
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
        if when := when_held(held):
            line += f", {when}"
        if missing:
            line += f"; the rest are missing ({reasons(missing)})"
        yield line
        if own := [t.failed for t in held if t.failed and t.failed.blame == "target"]:
            places = Counter(f"{turn.item} at turn {turn.position}" for turn in own)
            yield f"  Its own failures: {listing(places, 3)}"
            if not any(t.has_reply for t in held):
                yield "  It has never replied, so check how it is set up."


def reuse(stored: Stored, wanted: Sequence[Transcript]) -> Iterator[str]:
    """What a run takes from earlier ones. The kit cannot tell that a chatbot was redeployed."""
    advice = f"give it a new `version` in {AUDIT}, or run with --target-version LABEL"
    for target, asked in grouped(wanted, lambda transcript: transcript.target.id).items():
        name, asked = asked[0].target.name, list(map(stored.resumed, asked))
        every = {t.id: t for t in (*stored.transcripts, *asked) if t.target.id == target}
        earlier = [transcript for transcript in every.values() if transcript.has_reply]
        if not (left := sum(bool(transcript.next_speaker) for transcript in asked)):
            yield (
                f"{name} was not called: this run reuses {counted(len(asked), 'conversation')} "
                f"{when_held(asked)}. To audit a new deployment, {advice}."
            )
        elif earlier:
            yield (
                f"Warning: {name}: this run reuses {counted(len(earlier), 'conversation')} "
                f"{when_held(earlier)}, and pools {left:,} of today's with them as one version. "
                f"If the chatbot has changed since, {advice}."
            )


def overview(store: Store) -> Iterator[str]:
    """Each target's conversations and each judge's scores, for the study's own `status`."""
    stored = AuditStore(store.folder.parent).load()
    yield from progress(stored.transcripts, is_batched=False)
    yield from (line for line, _ in _judged(stored))


def _judged(stored: Stored) -> Iterator[tuple[str, bool]]:
    """A line on each judge, and whether `audit judge` has no more to ask it."""
    found = verdicts(stored)
    for judge in stored.named("judge"):
        given = [verdict for verdict in found if verdict.judge == judge]
        failed = Counter(verdict.failure for verdict in given if verdict.failure)
        seen = len({verdict.transcript.id for verdict in given})
        scores = sum(verdict.score is not None for verdict in given)
        line = f"{judge}: {scores:,} scores on {seen:,} of {len(stored.finished):,} transcripts"
        if failed:
            line += f"; {failed.total():,} failed ({reasons(failed)})"
        if void := sum(verdict.is_void for verdict in given):
            line += (
                f"\n  Stored scores whose quotes no longer pass: {void:,}. They are not paid for "
                "again; `audit judge --repeats 2` asks for a second score on every transcript."
            )
        yield line, seen == len(stored.finished) and failed.total() == void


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
    current = {versions[-1].id for versions in stored.chatbots.values()}
    held = [t for t in stored.transcripts if not t.is_imported and t.target.id in current]
    # A target's own failure is a finding, and does not hold up the next stage.
    left = [t for t in held if t.next_speaker and not (t.failed and t.failed.blame == "target")]
    if not stored.finished:
        left = left or held
    rerun = _resuming(settings, left[0], scenarios) if left else None
    try:
        if held and (names := _not_run(settings, instrument, scenarios, stored, held)):
            rerun = ["run", *_choosing(held[-1], scenarios)]
            yield f"Not yet run as the settings now stand: {listing(names, 5)}"
        for spec in settings.judges(Options()) if stored.finished and settings.plan.judges else ():
            if calls := Judge(spec, settings.plan, instrument).calls_left(stored):
                is_judged = False
                yield f"Calls left for {spec.name}: {calls:,}"
    except EmpathyKitError as error:  # what is stored can still be reported
        yield f"Warning: {error}"
    yield from batches.notices(*AUDIT_STAGES)
    if is_batched:
        command = [*(rerun or ["run"]), "--batch"]
    elif judging := batches.of("audit-judge"):
        command = ["judge", "--model", judging[0].name, "--batch"]
    elif rerun or not stored.finished:
        command = rerun or ["run"]
    else:
        command = ["report" if is_judged else "judge"]
    if command[0] == "run" and left and left[0].target.about.get("from_python"):
        yield f"Next: in Python, call Audit.run again with the function for {left[0].target.name}"
    else:
        yield f"Next: empathykit audit {shlex.join(command)}"


def _choosing(transcript: Transcript, scenarios: list[Scenario]) -> list[str]:
    """The options that chose its scenario. Without them, a run would start all of the kit's."""
    if transcript.options or transcript.scenario.name in {one.id for one in scenarios}:
        return [word for option in transcript.options for word in option]
    return ["--scenarios", "FILE"]  # it was stored before options were


def _resuming(
    settings: AuditSettings, transcript: Transcript, scenarios: list[Scenario]
) -> list[str]:
    """The command that goes on with an unfinished conversation."""
    target, words = transcript.target, ["run", *_choosing(transcript, scenarios)]
    listed, version = [entry.name for entry in settings.plan.targets], []
    if "instead_of" in target.about:
        version = ["--target-version", target.about["version"]]
    if chatbot_of(target) not in listed or (version and len(listed) > 1):
        words += ["--model", chatbot_of(target)]
    return words + version


def unaudited(settings: AuditSettings, stored: Stored) -> list[str]:
    """The listed targets whose last run, if they had one, was not as the settings now stand."""
    names = []
    for entry in settings.plan.targets:
        if versions := stored.chatbots.get(entry.name):
            is_due = not _is_as_listed(settings, entry, versions[-1])
        else:
            is_due = entry not in example_targets()
        if is_due:
            names.append(label(entry.name, entry.version))
    return names


def _is_as_listed(settings: AuditSettings, entry: Entry, last: Version) -> bool:
    """Where the function or the model was given on the spot, only the version is compared."""
    content = last.content
    if not last.about.get("from_python"):
        with suppress(EmpathyKitError):  # its model came with --base-url or --local
            content = settings.targets(Options(entry.name))[0].version.content
    listed = records.target(entry.name, entry.version, content)
    return listed.id in (last.id, last.about.get("instead_of"))


def absent_judges(settings: AuditSettings, stored: Stored) -> list[str]:
    """The listed judges that have judged nothing, unless others were used in place of them all."""
    listed = settings.plan.judges
    absent = [name for name in listed if not match_name(name, list(stored.named("judge")))]
    return [] if absent == listed else [f"The judge {name}" for name in absent]


def _not_run(
    settings: AuditSettings,
    instrument: Instrument,
    scenarios: list[Scenario],
    stored: Stored,
    held: list[Transcript],
) -> list[str]:
    """What was edited or listed since the last run. A scenario that never ran may be unwanted."""
    auditor = Auditor(settings.auditor(), settings.plan, instrument)
    file = dict(held[-1].options).get("--scenarios")
    if file and (path := settings.study.root / file).exists():
        scenarios = read_scenarios(instrument, settings.plan.seed, path)
    ran = {transcript.scenario.name for transcript in held}
    parts = [auditor.version]
    parts += [auditor.scenario_version(scenario) for scenario in scenarios if scenario.id in ran]
    used = {part.id for t in held for part in (t.auditor, t.scenario)}
    targets = [f"the target {name}" for name in unaudited(settings, stored)]
    return targets + [f"the {part.part} {part.name}" for part in parts if part.id not in used]
