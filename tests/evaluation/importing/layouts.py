"""Writes sessions in each platform's layout. A session is one rater's work."""

import csv
import io
import json
import zipfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import openpyxl

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = sorted(map(tuple, csv.reader((SAMPLES / "expected.csv").read_text().splitlines()[1:])))
ITEMS = sorted({item for _, item, _, _ in EXPECTED})
SOURCES = ["human", "gpt-4", "gpt-4-empathy"]
LABELS = ["Bad", "Okay", "Good"]
QUESTION = "How would you rate this reply?"


class Sitting(NamedTuple):
    rater: str
    source: str
    ratings: list[tuple[str, str]]  # item and label


def person(number):
    return f"{number:02}ab" * 6


def sitting(number, source="human", labels="BOG", first=0):
    words = {label[0]: label for label in LABELS}
    return Sitting(
        person(number), source, [(ITEMS[first + k], words[c]) for k, c in enumerate(labels)]
    )


def flat(sessions):
    return sorted((s.rater, item, s.source, label) for s in sessions for item, label in s.ratings)


def csv_bytes(rows, encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue().encode(encoding)


def rows_of(records):
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name, "") for name in header] for record in records)]


def xlsx_bytes(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell if cell != "" else None for cell in row])
    book.save(out := io.BytesIO())
    return out.getvalue()


def zip_bytes(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def numbered(s, rating="rating_{}", item="item_{}", value=str):
    cells = {rating.format(k): value(label) for k, (_, label) in enumerate(s.ratings, 1)}
    return cells | {item.format(k): shown for k, (shown, _) in enumerate(s.ratings, 1)}


def embedded(s, **names):
    return {"PROLIFIC_PID": s.rater, "source": s.source} | numbered(s, **names)


def qualtrics(answers, texts=None, generation="current", numeric=False):
    """`answers` has each response's cells, and may override its metadata."""
    records = []
    for at, cells in enumerate(answers):
        times = {"StartDate": "2024-05-14 09:00:00", "EndDate": "2024-05-14 09:10:00"}
        is_text = generation == "current" and not numeric
        about = {"Status": "IP Address" if is_text else 0, "IPAddress": f"192.0.2.{at + 1}"}
        key, finished = f"R_{at:015}", {"Finished": "True" if is_text else 1}
        if generation == "current":
            record = times | about | {"Progress": 100, "Duration (in seconds)": 600} | finished
            record |= {"ResponseId": key, "RecipientEmail": "someone@example.org"}
            record |= {"LocationLatitude": 46.5191, "DistributionChannel": "anonymous"}
        else:
            record = {"ResponseID": key, "ResponseSet": "Default Response Set", "Name": "Anonymous"}
            record |= {"ExternalDataReference": "", "EmailAddress": "", "IPAddress": ""}
            record |= about | times | finished
        records.append(record | cells)
    header, *body = rows_of(records)
    questions = [(texts or {}).get(name, name) for name in header]
    if generation == "legacy":
        names = [f"V{n}" for n in range(1, 11)] + header[10:]
        return [[*row, ""] for row in (names, questions, *body)]
    ids = [{"ImportId": f"QID{at}"} for at in range(len(header))]
    return [header, questions, list(map(repr if generation == "2016" else json.dumps, ids)), *body]


def qualtrics_workbook(sessions):
    header, questions, _, *body = qualtrics(map(embedded, sessions))
    dated = [[*map(datetime.fromisoformat, row[:2]), *row[2:6], True, *row[7:]] for row in body]
    return xlsx_bytes([header, ["Startdatum", "Enddatum", *questions[2:]], *dated])


def qualtrics_by_text(sessions, name, text):
    """One column for each item; the question's text has its id."""
    column = {item: name.format(at) for at, item in enumerate(ITEMS, 51)}
    texts = {column[item]: text.format(item) for item in ITEMS} | {"Q1": "Your Prolific ID, please"}
    answers = [
        {"Q1": s.rater, "arm": s.source}
        | {column[item]: label for item, label in s.ratings}
        | {f"{column[item]}_Page Submit": 2 for item, _ in s.ratings}
        for s in sessions
    ]
    texts |= {f"{column[item]}_Page Submit": f"{item} - Timing - Page Submit" for item in ITEMS}
    return qualtrics(answers, texts)


def mturk(assignments):
    """`assignments` has each one's worker, inputs and answers, and may override its status."""
    records = [
        {"HITId": f"3HIT{at}", "Title": "Rate replies", "AssignmentId": f"3ASSIGNMENT{at}"}
        | {"WorkerId": "", "AssignmentStatus": "Submitted", "WorkTimeInSeconds": 600}
        | cells
        for at, cells in enumerate(assignments)
    ]
    header, *body = rows_of(records)
    order = [at for at, name in enumerate(header) if not name.startswith("Answer.")]
    order += sorted(set(range(len(header))) - set(order), key=header.__getitem__)
    body = [[row[at] if row[at] != "" else "{}" for at in order] for row in body]
    return [[*(header[at] for at in order), "Approve", "Reject"], *body]


def hit(s, answer=lambda k, label: {f"Answer.rating_{k}": label}):
    cells = {"WorkerId": s.rater, "Input.source": s.source}
    for k, (item, label) in enumerate(s.ratings, 1):
        cells |= {f"Input.item_{k}": item} | answer(k, label)
    return cells


def single_hits(sessions, answer):
    return mturk(
        {"WorkerId": rater, "Input.dialog": item, "Input.system": source} | answer(label)
        for rater, item, source, label in flat(sessions)
    )


def one_hot(name, label, spell=lambda chosen: str(chosen).lower()):
    return {name.format(option): spell(option == label) for option in LABELS}


def crowd_form(s, answer):
    answers = {
        key: v for k, (_, label) in enumerate(s.ratings, 1) for key, v in answer(k, label).items()
    }
    return hit(s, lambda k, label: {}) | {"Answer.taskAnswers": json.dumps([answers])}


def label_studio(sessions, key="annotations", who=str):
    tasks = {}
    for at, (rater, item, source, label) in enumerate(flat(sessions), 1):
        task = tasks.setdefault(
            (item, source), {"id": at, "data": {"item": item, "source": source}, key: []}
        )
        result = [
            {"from_name": "notes", "type": "textarea", "value": {"text": ["Good"]}},
            {"from_name": "fluent", "type": "choices", "value": {"choices": ["Yes"]}},
            {"from_name": "quality", "type": "choices", "value": {"choices": [label]}},
        ]
        about = {"id": at, "created_at": "2024-05-14T16:21:59.191000Z", "lead_time": 20.5}
        task[key].append(about | {"completed_by": who(rater), "result": result})
    return list(tasks.values())


def label_studio_min(sessions):
    return [
        {"annotation_id": at, "annotator": rater, "created_at": "2024-05-14T16:21:59.191000Z"}
        | {"id": item, "lead_time": 20.5, "quality": label, "source": source}
        for at, (rater, item, source, label) in enumerate(flat(sessions), 1)
    ]


def jspsych(s, response):
    trials = [{"trial_type": "instructions", "response": None, "rt": 900}]
    trials.append({"trial_type": "html-button-response", "response": 0, "rt": 700})
    trials += [
        {"trial_type": "rate", "response": response(LABELS.index(label)), "rt": 9000, "shown": item}
        for item, label in s.ratings
    ]
    common = {"subject": s.rater, "arm": s.source}
    return [trial | {"trial_index": at} | common for at, trial in enumerate(trials)]


def jspsych_csv(trials):
    def cell(value):
        return json.dumps(value) if isinstance(value, dict | None) else value

    return csv_bytes([map(cell, row) for row in rows_of(trials)])


def gorilla(sessions):
    records = [
        {"Event Index": 1, "Participant Public ID": rater, "Participant Private ID": 77}
        | {"Trial Number": 1, "Zone Type": zone, "Response": response, "Reaction Time": 5000}
        | {"dialogue": item, "writer": source}
        for rater, item, source, label in flat(sessions)
        for zone, response in (("continue_button", "Next"), ("response_button_text", label))
    ]
    return [*rows_of(records), ["END OF FILE"]]


def potato_state(s):
    labels = {
        f"{item}|{s.source}": [[{"schema": "empathy", "name": label}, "true"]]
        for item, label in s.ratings
    }
    return json.dumps({"user_id": s.rater, "instance_id_to_label_to_value": labels})


def potato_lines(s):
    return "\n".join(
        json.dumps({"id": f"{s.source}__{item}", "label_annotations": {"q": {label: "true"}}})
        for item, label in s.ratings
    )


def forms(sessions, heading=QUESTION + " ({source}) [{item}]", stamp="Timestamp"):
    return rows_of(
        [
            {stamp: "14.05.2024 17:38:22", "What is your Prolific ID?": s.rater}
            | {heading.format(source=s.source, item=item): label for item, label in s.ratings}
            for s in sessions
        ]
    )


def long(sessions):
    return [["rater", "item", "source", "rating"], *flat(sessions)]


def prolific(*people, old=False):
    """Each person is a number, a status and, if you like, seconds and an age."""
    header = ["Submission id", "Participant id", "Status", "Time taken", "Completion code", "Age"]
    if old:
        header = ["session_id", "participant_id", "status", "time_taken", "entered_code", "age"]

    def row(number, status, seconds=600, age=30):
        return [f"{number:02}cd" * 6, person(number), status, seconds, "NOCODE", age]

    return [header, *(row(*each) for each in people)]


def _qualtrics(generation="current", **names):
    return lambda ss: csv_bytes(qualtrics([embedded(s, **names) for s in ss], None, generation))


def _mturk(write):
    return lambda ss: csv_bytes(mturk(map(write, ss)))


def _json(write):
    return lambda ss: json.dumps(write(ss)).encode()


def _trials(response):
    return lambda ss: [trial for s in ss for trial in jspsych(s, response)]


_FROM_0 = {"codes": {"0": "Bad", "1": "Okay", "2": "Good"}}
_RECODED = {"Bad": 7, "Okay": 4, "Good": 1}

# name -> what writes it, and the options that it needs
LAYOUTS = {
    "Qualtrics current": (_qualtrics(), {}),
    "Qualtrics 2016": (_qualtrics("2016"), {}),
    "Qualtrics legacy": (lambda ss: b"\xef\xbb\xbf" + _qualtrics("legacy")(ss), {}),
    "Qualtrics plain Q1..": (_qualtrics(rating="Q{}"), {}),
    "Qualtrics matrix": (_qualtrics(rating="Q2_{}", item="d{}"), {}),
    "Qualtrics loop": (_qualtrics(rating="{}_Q7_adequate"), {}),
    "Qualtrics numeric": (
        lambda ss: csv_bytes(
            qualtrics([embedded(s, rating="Q4_{}", value=_RECODED.get) for s in ss], numeric=True)
        ),
        {"codes": {str(code): label for label, code in _RECODED.items()}},
    ),
    "Qualtrics loop with ids in its text": (
        lambda ss: csv_bytes(qualtrics_by_text(ss, "{}_Q5", "{} - Is this reply human enough?")),
        {},
    ),
    "Qualtrics questions with ids in HTML": (
        lambda ss: csv_bytes(qualtrics_by_text(ss, "Q{}", "<p>Rate\nthis</p><i>id {}.</i>")),
        {},
    ),
    "Qualtrics block for each arm": (
        lambda ss: csv_bytes(
            qualtrics(embedded(s, rating=f"Q{SOURCES.index(s.source) + 2}_{{}}") for s in ss)
        ),
        {},
    ),
    "Qualtrics TSV": (
        lambda ss: csv_bytes(qualtrics(map(embedded, ss)), "utf-16", delimiter="\t"),
        {},
    ),
    "Qualtrics XLSX with two header rows": (qualtrics_workbook, {}),
    "Qualtrics XLSX with three": (lambda ss: xlsx_bytes(qualtrics(map(embedded, ss))), {}),
    "Qualtrics zipped": (
        lambda ss: zip_bytes({"Survey.csv": _qualtrics()(ss), "__MACOSX/._Survey.csv": b"\0"}),
        {},
    ),
    "MTurk plain": (_mturk(hit), {}),
    "MTurk classifier": (_mturk(lambda s: hit(s, lambda k, v: {f"Answer.q{k}.label": v})), {}),
    "MTurk column for each value": (
        _mturk(lambda s: hit(s, lambda k, v: one_hot(f"Answer.q{k}.{{}}", v))),
        {},
    ),
    "MTurk booleans from a spreadsheet": (
        _mturk(
            lambda s: hit(s, lambda k, v: one_hot(f"Answer.q{k}.{{}}", v, lambda b: str(b).upper()))
        ),
        {},
    ),
    "MTurk buttons with no value": (
        _mturk(lambda s: hit(s, lambda k, v: one_hot(f"Answer.q{k}_{{}}.on", v))),
        {},
    ),
    "MTurk JSON": (
        _mturk(lambda s: crowd_form(s, lambda k, v: {f"q{k}": one_hot("{}", v, bool)})),
        {},
    ),
    "MTurk JSON labels": (
        _mturk(lambda s: crowd_form(s, lambda k, v: {f"q{k}": {"label": v}})),
        {},
    ),
    "MTurk ids as hidden answers": (
        _mturk(
            lambda s: (
                {"WorkerId": s.rater, "Answer.source": s.source}
                | numbered(s, "Answer.q{}", "Answer.item_{}")
            )
        ),
        {},
    ),
    "MTurk one rating a HIT": (
        lambda ss: csv_bytes(single_hits(ss, lambda v: {"Answer.category.label": v})),
        {},
    ),
    "MTurk one rating a HIT, buttons": (
        lambda ss: csv_bytes(single_hits(ss, lambda v: one_hot("Answer.{}.on", v))),
        {},
    ),
    "Label Studio JSON": (_json(label_studio), {}),
    "Label Studio with completions": (_json(lambda ss: label_studio(ss, "completions")), {}),
    "Label Studio JSON-MIN": (_json(label_studio_min), {}),
    "Label Studio CSV": (lambda ss: csv_bytes(rows_of(label_studio_min(ss))), {}),
    "Google Forms grid": (lambda ss: csv_bytes(forms(ss)), {}),
    "Google Forms translated and zipped": (
        lambda ss: zip_bytes(
            {"Form.csv": csv_bytes(forms(ss, "Frage [{item}|{source}]", "Zeitstempel"))}
        ),
        {},
    ),
    "jsPsych buttons": (lambda ss: jspsych_csv(_trials(int)(ss)), _FROM_0),
    "jsPsych Likert": (lambda ss: jspsych_csv(_trials(lambda at: {"Q0": at})(ss)), _FROM_0),
    "jsPsych JSON": (_json(_trials(lambda at: {"Q0": at})), _FROM_0),
    "jsPsych file for each rater": (
        lambda ss: zip_bytes({f"{s.rater}.csv": jspsych_csv(jspsych(s, int)) for s in ss}),
        _FROM_0,
    ),
    "Gorilla": (lambda ss: csv_bytes(gorilla(ss), delimiter=";"), {}),
    "Gorilla XLSX, filtered": (
        lambda ss: xlsx_bytes(gorilla(ss)),
        {"where": {"Zone Type": "response_*"}, "columns": {"rating": "Response"}},
    ),
    "Potato states": (
        lambda ss: zip_bytes({f"{at}/user_state.json": potato_state(s) for at, s in enumerate(ss)}),
        {},
    ),
    "Potato version 1": (
        lambda ss: zip_bytes({f"{s.rater}/annotated_instances.jsonl": potato_lines(s) for s in ss}),
        {},
    ),
    "Potato CSV": (
        lambda ss: csv_bytes(
            rows_of(
                [
                    {"instance_id": f"{item}_{source}", "user_id": rater, f"empathy.{label}": label}
                    for rater, item, source, label in flat(ss)
                ]
            )
        ),
        {},
    ),
    "long": (lambda ss: csv_bytes(long(ss)), {}),
    "long with unusual names": (
        lambda ss: csv_bytes([["a", "b", "c", "d"], *flat(ss)]),
        {"columns": {"rater": "a"}},
    ),
    "wide by number": (lambda ss: csv_bytes(rows_of([embedded(s) for s in ss])), {}),
    "wide by item": (
        lambda ss: csv_bytes(
            rows_of([{"rater": s.rater, "arm": s.source} | dict(s.ratings) for s in ss])
        ),
        {},
    ),
    "wide by source": (
        lambda ss: csv_bytes(
            rows_of(
                [
                    {"dialog_id": item, f"annotator_{source}": rater, f"rating_{source}": label}
                    for rater, item, source, label in flat(ss)
                ]
            )
        ),
        {},
    ),
    "wide by rater": (
        lambda ss: csv_bytes(
            rows_of([{"item": i, "source": s, rater: label} for rater, i, s, label in flat(ss)])
        ),
        {"columns": {"rater": "heading"}},
    ),
}
