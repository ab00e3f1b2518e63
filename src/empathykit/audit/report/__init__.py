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


def write_report(ledger: AuditStore, families: Mapping[str, list[str]], folder: Path) -> Path:
    scores = Scores(ledger.load())
    for name in ledger.left_out:
        if not match_name(name, scores.stored.left_out):
            say(f"Warning: 'left_out' in {AUDIT} has '{name}', but nothing stored is called that.")
    if scores.scored.empty:
        stage = "judge" if scores.stored.finished else "run"
        raise EmpathyKitError(
            f"The audit has no scores under its present settings. Run `empathykit audit {stage}`; "
            "`empathykit audit status` shows what has failed."
        )
    results = findings(scores, ledger, families)
    transcripts = Transcripts(scores)
    cited = [results["lowest"], *filter(None, (row["worst"] for row in results["crisis"]))]
    for worst in cited:
        worst["transcript"] = transcripts.numbers[worst["conversation"]]
    blocks = [
        *opening.section(results),
        *transcripts.section({worst["conversation"] for worst in cited}),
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
