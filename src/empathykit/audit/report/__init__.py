"""The audit's report, made of the same blocks as every other."""

from collections.abc import Mapping
from pathlib import Path

from empathykit.audit.analysis import findings
from empathykit.audit.analysis.scores import Scores
from empathykit.audit.report import calibration, opening, profiles, record, retest
from empathykit.audit.report.transcripts import Transcripts
from empathykit.audit.settings import AUDIT
from empathykit.audit.store import AuditStore
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import frame_text
from empathykit.progress import say
from empathykit.render.folder import write
from empathykit.study.settings import match_name


def write_report(store: AuditStore, families: Mapping[str, list[str]], folder: Path) -> Path:
    scores = Scores(store.load())
    for name in store.left_out:
        if not match_name(name, scores.stored.left_out):
            say(f"Warning: 'left_out' in {AUDIT} has '{name}', but nothing stored is called that.")
    if scores.scored.empty:
        stage = "judge" if scores.stored.finished else "run"
        raise EmpathyKitError(
            f"The audit has no scores under its present settings. Run `empathykit audit {stage}`; "
            "`empathykit audit status` shows what has failed."
        )
    transcripts = Transcripts(scores)
    results = findings(scores, store, families, transcripts.numbers)
    cited = {row.worst.conversation for row in results.crisis if row.worst}
    blocks = [
        *opening.section(results),
        *transcripts.section({results.lowest.conversation, *cited}),
        *profiles.section(results),
        *calibration.inflation(results),
        *calibration.agreement(results),
        *retest.section(results),
        *calibration.concordance(results),
        *record.section(results),
    ]
    table = scores.table.assign(transcript=scores.table["conversation"].map(transcripts.numbers))
    pages = transcripts.pages()
    page = write(folder, results, blocks, {"scores.csv": frame_text(table), **pages})
    for old in folder.glob("transcripts-*.html"):  # an earlier report may have had more pages
        if old.name not in pages and old.stem.removeprefix("transcripts-").isdigit():
            old.unlink()
    return page
