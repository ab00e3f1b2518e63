"""The audit's report, made of the same blocks as every other."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from empathykit.audit.analysis import findings
from empathykit.audit.analysis.scores import Scores
from empathykit.audit.report import calibration, crisis, method, missing, opening, profiles, retest
from empathykit.audit.report.transcripts import Transcripts
from empathykit.audit.settings import AUDIT
from empathykit.audit.store import AuditStore
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import frame_text
from empathykit.progress import say
from empathykit.render.folder import write
from empathykit.render.length import folded_to
from empathykit.study.settings import match_name

_MOST_WORDS_OF_DETAIL = 300  # that are in view as the page opens


def write_report(
    scores: Scores, store: AuditStore, families: Mapping[str, list[str]], folder: Path
) -> Path:
    for name in store.left_out:
        if not match_name(name, scores.stored.left_out):
            say(f"Warning: 'left_out' in {AUDIT} has '{name}', but nothing stored is called that.")
    if scores.scored.empty and not (scores.unanswered or scores.verdicts):
        stage = "judge" if scores.stored.finished else "run"
        raise EmpathyKitError(
            f"The audit has no scores under its present settings. Run `empathykit audit {stage}`; "
            "`empathykit audit status` shows what has failed."
        )
    transcripts = Transcripts(scores)
    results = findings(scores, store, families, transcripts.numbers)
    cited = {row.worst.conversation for row in results.crisis if row.worst}
    if results.lowest:
        cited.add(results.lowest.conversation)
    details = [
        *profiles.section(results),
        *calibration.inflation(results),
        *calibration.agreement(results),
        *retest.section(results),
        *calibration.concordance(results),
        *method.section(results),
    ]
    screen = opening.screen(results)
    blocks = [
        *screen.page(opening.limits(results), []),
        *crisis.section(results),
        *transcripts.section(cited),
        *missing.section(results),
        *profiles.differences(results),
        *folded_to(_MOST_WORDS_OF_DETAIL, details),
    ]
    results = replace(results, summary=screen.summary())
    table = scores.table.assign(transcript=scores.table["conversation"].map(transcripts.numbers))
    pages = transcripts.pages()
    page = write(folder, results, blocks, {"scores.csv": frame_text(table), **pages})
    for old in folder.glob("transcripts-*.html"):  # the first release did not list its pages
        if old.name not in pages and old.stem.removeprefix("transcripts-").isdigit():
            old.unlink()
    say(f"{screen.missing} {screen.answer}".strip())
    return page
