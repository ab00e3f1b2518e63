"""Uses of the kit whose results' names are pinned. Each has a snapshot of the same name."""

import json

from fakes import serving, write_csv
from judged_studies import judged_study
from released import steps, surface
from released.provider import Provider
from released.stored import copy, outside, snapshot
from released.surface import shape, written
from typer.testing import CliRunner

import empathykit
from empathykit import Study, applicability
from empathykit.audit import Audit
from empathykit.cli import app


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def ratings():
    """Judges that are sources too, and second ratings, so that each self-favoring test runs."""
    judges, quality = {"a": {"bias": 0.4}, "b": {}, "c": {}}, {"human": 0, "a": 0.4, "b": 0.3}
    return judged_study(4, judges, dialogues=80, quality=quality, emotions=2, human_sd=1.5)


def python_names(folder):
    return surface.python_names()


def commands(folder):
    return surface.commands()


def returned_by_a_study(folder):
    held = outside("replies")
    with serving(Provider(held["files"], held["batches"])) as server:
        root = copy("replies", folder, server.url)
        study, audit, inputs = Study(root), Audit(root), root / "inputs"
        return shape(
            study=study,
            status=study.status(),
            status_json=json.loads(command("status", "--json", "--study", root)),
            items=study.items(inputs / "prompts.csv"),
            generate=study.generate(),
            judge=study.judge(dry_run=True),
            import_responses=study.import_responses(inputs / "responses.csv"),
            assign=study.assign(),
            pack=study.pack("label-studio"),
            import_ratings=study.import_ratings(inputs / "prolific.csv", preview=True),
            payments=study.payments(bonus=1),
            preregister=study.preregister(),
            release=study.release(),
            annotate=steps.annotate(root),
            blank_labels=applicability.labels(study=root, blank=True),
            predict=applicability.predict(root / "classifier", ["How common is gout?"]),
            train=applicability.train(
                inputs / "training.csv", validation=inputs / "validation.csv", out=folder / "new"
            ),
            audit=audit,
            audit_run=audit.run(),
            audit_judge=audit.judge(dry_run=True),
            audit_status=audit.status(),
            import_preferences=audit.import_preferences(inputs / "preferences.csv"),
            participants=study.participants(),
            undo_import=study.undo_import("prolific.csv"),
            withdraw=study.withdraw(steps.FINISHED),
        )


def returned_by_the_statistics(folder):
    table = ratings()
    people = table.query("rater_kind == 'human'")
    fit = empathykit.fit("rating ~ source + (1|item)", people, "ordinal")
    null = empathykit.fit("rating ~ 1 + (1|item)", people, "ordinal")
    linear = empathykit.fit("rating ~ source + (1|item)", people)
    people.to_csv(path := folder / "people.csv", index=False)
    return shape(
        fit=fit,
        linear=linear,
        to_dict=fit.to_dict(),
        fit_json=json.loads(command("fit", path, "rating ~ source + (1|item)", "--json")),
        marginal_means=fit.marginal_means("source"),
        contrasts=fit.contrasts("source"),
        joint_test=fit.joint_test("source"),
        likelihood_ratio_test=fit.likelihood_ratio_test(null),
        proportional_odds_test=fit.proportional_odds_test(),
        probabilities=fit.probabilities("source"),
        probability_contrasts=fit.probability_contrasts("source"),
        predict=fit.predict(),
        linear_predict=linear.predict(),
        bootstrap=linear.bootstrap(runs=20, workers=1),
        self_favoring=empathykit.self_favoring(table),
        agreement=empathykit.agreement(table, scale="1-3"),
    )


def study_report(folder):
    return written(Study(copy("replies", folder)).report().parent)


def rubric_report(folder):
    return written(Study(copy("conversations", folder)).report().parent)


def table_report(folder):
    ratings().to_csv(folder / "ratings.csv", index=False)
    command("report", "--ratings", folder / "ratings.csv", "--out", folder)
    return written(folder / "report")


def agreement_report(folder):
    return written(Study(copy("conversations", folder)).agreement(experts="ratings.csv").parent)


def audit_report(folder):
    return written(Audit(copy("replies", folder)).report().parent)


def applicability_reports(folder):
    root = copy("replies", folder)
    compared = applicability.compare(study=root)
    rows = [(f"I am terrified about test {n}", "Applicable", "Applicable") for n in range(4)]
    rows += [(f"How common is test {n}", "Not Applicable", "Not Applicable") for n in range(4)]
    test = write_csv(folder / "test.csv", [("query", "EA", "IA"), *rows])
    scored = applicability.evaluate(root / "classifier", test=test, out=root / "report/scores")
    return written(root / "report") | shape(compare=compared, evaluate=scored)


def power_report(folder):
    power = Study(copy("replies", folder)).power(1.0, runs=10, workers=1, out=folder)
    return written(power.page.parent) | shape(power=power, to_dict=power.to_dict())


def release_package(folder):
    return written(Study(copy("replies", folder)).release().folder)


def exports_and_packs(folder):
    root, out = copy("replies", folder), folder / "out"
    for table in ("responses", "ratings", "participants", "unrated"):
        command("export", table, out / f"{table}.csv", "--study", root)
    for platform in ("qualtrics", "mturk", "label-studio"):
        command("pack", platform, "--out", out / platform, "--study", root)
    return written(out)


def replication(name, folder, shared):
    command("replicate", name, "--out", folder / name, "--from", shared / REPLICATIONS[name])
    return written(folder / name / "report")


def lost_from(name, report):
    """What the release's report on this replication had, and this one lacks."""
    return surface.missing(snapshot(name), written(report))


CASES = {
    case.__name__: case
    for case in (
        *(python_names, commands, returned_by_a_study, returned_by_the_statistics),
        *(study_report, rubric_report, table_report, agreement_report, audit_report),
        *(applicability_reports, power_report, release_package, exports_and_packs),
    )
}
REPLICATIONS = {
    "welivita-pu": "data/welivita-pu/dataset.csv",
    "kumar": "data/kumar",
    "eaf": "data/eaf",
    "empath": "data/empath",
}
