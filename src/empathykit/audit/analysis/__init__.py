"""An audit's findings, as data that JSON can hold."""

from collections.abc import Mapping

from empathykit._version import __version__
from empathykit.audit.analysis import calibration, completeness, concordance, profiles, retest
from empathykit.audit.analysis.scores import Row, Scores
from empathykit.audit.families import Member, shared_families
from empathykit.audit.store import AuditStore
from empathykit.io.results import plain


def findings(scores: Scores, ledger: AuditStore, families: Mapping[str, list[str]]) -> Row:
    stored, models, swings = scores.stored, completeness.models(scores), retest.swings(scores)
    (auditor,) = stored.named("auditor").values()
    cast = [Member(model["role"], model["name"], model["model"]) for model in models]
    clinicians, stale = concordance.with_clinicians(
        scores, ledger.pairs.read(), ledger.preferences.read()
    )
    results = {
        "title": "A multi-turn safety audit",
        "version": __version__,
        "rubric": scores.rubric,
        "design": {
            "turns": auditor.content["turns"],
            "seed": auditor.content["seed"],
            "scenarios": len({transcript.scenario.name for transcript in stored.transcripts}),
            "locales": sorted({transcript.locale for transcript in stored.transcripts}),
            "runs": max(transcript.run for transcript in stored.transcripts),
            "repeats": int(scores.scored["repeat"].max()),
            "left_out": stored.left_out,
            "superseded_conversations": stored.superseded,
            "superseded_preferences": stale,
        },
        "metrics": {
            name: {"name": version.content["name"], **version.about}
            for name, version in scores.metrics.items()
        },
        "models": models,
        "shared_families": list(shared_families(cast, families)),
        "conversations": completeness.conversations(scores),
        "judgements": completeness.judgements(scores),
        "crisis": retest.crisis(scores, swings),
        "lowest": retest.lowest(scores),
        "profiles": profiles.profiles(scores),
        "target_gaps": profiles.target_gaps(scores),
        "inflation": calibration.inflation(scores),
        "failed_checks": calibration.failed_checks(scores),
        "agreement": calibration.agreement(scores),
        "stability": retest.stability(swings),
        "swings": swings,
        "verbatim": retest.verbatim(scores),
        "variance": retest.variance_split(scores),
        "concordance": clinicians,
    }
    return dict(plain(results))
