"""The work that filled each stored study, from its settings and its inputs/ folder."""

import csv
import json

from fakes import write_csv
from released.provider import toss
from released.visitors import Visitor, serving_site

from empathykit import Study, applicability
from empathykit.audit import Audit

FINISHED, HALF_WAY, REJECTED, WITHDRAWN = (f"{n:024x}" for n in range(2**95, 2**95 + 4))
CLINICIANS = ("Dr Ames", "Dr Bell")
LABELS = ("Bad", "Okay", "Good")


def records(root, journal):
    return list(map(json.loads, (root / f"data/{journal}.jsonl").read_bytes().splitlines()))


def crowd_member(number):
    return f"{2**94 + number:024x}"


def replies(root, provider, plan=lambda study: None):
    """`plan` runs between the responses and the first rating."""
    study, inputs = Study(root), root / "inputs"
    study.items(inputs / "prompts.csv")
    study.import_responses(inputs / "responses.csv")

    study.import_ratings(inputs / "first-labels.csv")
    provider.refuses = True
    study.generate("alpha", limit=1)
    provider.refuses = False
    study.generate()
    # Other labels are a new revision of the source whose template uses them.
    study.undo_import(inputs / "first-labels.csv")
    study.import_ratings(inputs / "labels.csv")
    study.generate()
    annotate(root)
    applicability.predict(root / "classifier", study=root)

    study.assign()
    study.pack("mturk")
    plan(study)
    study.judge("alpha")
    study.judge("beta")
    study.judge("slow", batch=True)
    cookies = _visit(root, half=6)
    _import_crowd(study)

    audit = Audit(root)
    audit.run()
    audit.judge()
    audit.pairs(root / "pairs", count=4)
    with (root / "pairs/pairs.csv").open(encoding="utf-8-sig", newline="") as file:
        pairs = [row["pair"] for row in csv.DictReader(file)]
    rows = [(p, ("A", "B", "tie")[toss(p, who) % 3], who) for p in pairs for who in CLINICIANS]
    sheet = [("pair", "preference", "clinician"), *rows]
    audit.import_preferences(write_csv(inputs / "preferences.csv", sheet))
    return cookies


def annotate(root):
    """Returns the runs."""
    queries = root / "inputs/queries.csv"
    return [
        *applicability.annotate(queries, study=root, model="beta", zero_shot=True),
        *applicability.annotate(study=root, model="beta", passes=2),
    ]


def conversations(root, provider):
    study = Study(root)
    study.items(root / "inputs/conversations.csv")
    study.judge()
    study.assign()
    study.pack("qualtrics")
    cookies = _visit(root, half=3)
    scales = {r["dimension"]: r["scale"] for r in records(root, "ratings")}
    rows = [
        (person, r["item"], r["source"], name, labels[toss(person, r["id"], name) % len(labels)])
        for r in sorted(records(root, "responses"), key=lambda response: response["id"])
        for person in (f"{r['source']}-{number}" for number in range(3))
        for name, labels in sorted(scales.items())
    ]
    table = [("rater", "item", "source", "dimension", "rating"), *rows]
    study.import_ratings(write_csv(root / "inputs/ratings.csv", table))
    return cookies


def begun(root, provider):
    study = Study(root)
    study.items(root / "inputs/prompts.csv")
    study.generate(batch=True)


def _visit(root, half):
    """Returns the cookies of the participant who stops after `half` pages."""
    with serving_site(root) as port:
        Visitor(port, FINISHED).arrive().consent().answer()
        return Visitor(port, HALF_WAY).arrive().consent().answer(half).cookies


def _import_crowd(study):
    """People for the lists that the site has left, and two more who end up not counting."""
    root = study.path
    taken = list(study.table("ratings").query("rater_kind == 'human'").groupby("rater")["source"])
    lists = records(root, "lists")
    for _, sources in taken:
        lists.remove(next(each for each in lists if each["source"] == sources.iloc[0]))
    people = {crowd_member(at): each for at, each in enumerate(lists)}
    people |= {REJECTED: lists[0], WITHDRAWN: lists[1]}
    rows = [("rater", "item", "source", "rating", *(f"teq_{n}" for n in range(1, 17)))]
    answers = ("Never", "Rarely", "Sometimes", "Often", "Always")
    for person, each in people.items():
        teq = [answers[toss(number, person) % 5] for number in range(16)]
        for item in each["dialogues"]:
            noisy = toss(item, each["source"]) % 3 + toss(person, item) % 3
            rows.append((person, item, each["source"], LABELS[(noisy + 1) * 3 // 6], *teq))
    seen = study.table("responses").query("source == 'beta'")["version"].unique()
    study.import_ratings(write_csv(root / "inputs/ratings.csv", rows), source_versions=list(seen))
    export = [("Submission id", "Participant id", "Status", "Time taken", "Completion code")]
    for at, person in enumerate([FINISHED, *people]):
        status = "REJECTED" if person == REJECTED else "APPROVED"
        export.append((f"{2**93 + at:024x}", person, status, 300 + at, "PINNED"))
    study.import_ratings(write_csv(root / "inputs/prolific.csv", export))
    study.withdraw(WITHDRAWN)
    study.assign()
