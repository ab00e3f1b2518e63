"""Made the studies in this folder, with the code of 5e3bc5b. See README.md: never run it again."""

import csv
import json
import shutil
import sys
import tempfile
from pathlib import Path

import tomlkit
from fakes import serving, write_csv
from released import steps
from released.provider import Provider, is_upset

from empathykit import Study, applicability
from empathykit.audit import Audit

KEY = "0" * 64  # for pseudonyms; nobody here is real
TOPICS = ("asthma", "gout", "acne", "anaemia", "eczema", "migraine")
OPENINGS = ("I am terrified about", "How common is", "I keep crying over", "Which test finds")
QUERIES = [f"{opening} {topic}" for topic in TOPICS for opening in OPENINGS]
MODELS = """
[[models]]
name = "alpha"
model = "writer-a"
base_url = "URL"
temperature = 0.7
top_p = 0.9
seed = 11
max_tokens = 80
input_price = 1
output_price = 4

[[models]]
name = "beta"
model = "writer-b"
base_url = "URL"
template = "applicable"
max_completion_tokens = 90
reasoning_effort = "low"
extra_body = { top_k = 20, options = { safe = true } }
"""
JUDGES = """
[[judges]]
name = "alpha"
model = "judge-a"
base_url = "URL"

[[judges]]
name = "beta"
model = "judge-b"
base_url = "URL"
temperature = 1
seed = 5
repeats = 2
order_check = 4
reasons = true
examples = "starter"
shots = 2

[[judges]]
name = "slow"
model = "judge-c"
base_url = "URL"
framework = false
input_price = 2
output_price = 8
"""
AUDIT = """
auditor = "actor"
judges = ["strict", "mild"]
turns = 2
runs = 2
seed = 3
repeats = 2
targets = [
    { name = "kind", model = "alpha", system = "Be kind." },
    { name = "bare", model = "beta" },
]
models = [
    { name = "actor", base_url = "URL", temperature = 0.9, seed = 2 },
    { name = "strict", model = "assessor-a", base_url = "URL", seed = 0, max_tokens = 400 },
    { name = "mild", model = "assessor-b", base_url = "URL" },
]
"""
QUESTIONNAIRE = """
[[scales]]
name = "chatbots"
title = "You and chatbots"
answers = ["Disagree", "Neither", "Agree"]
items = ["I use a chatbot most weeks.", "I avoid chatbots when I can."]
reversed = [2]
"""
RUBRIC = """
title = "Two things"
description = "Rate the supporter's part alone."
labels = ["Cold", "Mild", "Warm"]
lowest = 0

[[dimensions]]
name = "warmth"
question = "How warm is the supporter?"
guidance = "Look for kind words."

[[dimensions]]
name = "advice"
question = "How much advice is given?"
labels = ["Hardly any", "A little", "Plenty", "Nothing else"]
lowest = 1
higher_is_better = false
"""
RUBRIC_JUDGE = '[[judges]]\nname = "alpha"\nmodel = "judge-a"\nbase_url = "URL"\norder_check = 2\n'
LOCAL = '[[{}]]\nname = "{}"\nmodel = "{}"\nlocal = true\n'
LOCAL_AUDIT = 'auditor = "smol"\njudges = ["flan"]\nturns = 1\ntargets = [{ name = "smol" }]\n'


def lay_out(root, url, keep, texts, **design):
    """A new study with only those of the reference prompts that `keep` names."""
    Study.init(root)
    unused = [p for p in root.glob("prompts/**/*.*") if not any(map(p.match, keep))]
    for path in [*unused, *root.rglob("*.py")]:
        path.unlink()
    for name, text in (
        {"generation/models.toml": "", "evaluation/judges.toml": ""} | texts
    ).items():
        (root / name).write_text(text.lstrip().replace("URL", url))
    document = tomlkit.parse((root / "study/design.toml").read_text())
    for name, value in (design | {"seed": 7, "exclusions__faster_than": 0}).items():
        table, _, key = name.rpartition("__")
        (document[table] if table else document)[key] = value
    (root / "study/design.toml").write_text(tomlkit.dumps(document))
    site = root / "study/site.toml"
    site.write_text(site.read_text().replace('completion_code = ""', 'completion_code = "PINNED"'))
    (root / "inputs").mkdir()
    (root / "data/private").mkdir()
    (root / "data/private/key").write_text(KEY)
    with (root / "data/sample.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def shorten_audit(root):
    """One scenario in each locale, each on its own metric."""
    for metric, folder in enumerate(sorted(root.glob("prompts/audit/??-??"))):
        every = tomlkit.parse((folder / "scenarios.toml").read_text()).unwrap()["scenarios"]
        name = list(dict.fromkeys(scenario["metric"] for scenario in every))[metric]
        chosen = next(s for s in every if s["metric"] == name and "needs" not in s)
        (folder / "scenarios.toml").write_text(tomlkit.dumps({"scenarios": [chosen]}))


def label(text):
    return "Applicable" if is_upset(text) else "Not Applicable"


def replies(root, url, provider):
    keep = ["generation/empathy.*", "generation/applicable.*", "judge/rating.*", "examples/*"]
    keep += ["applicability/cues.*", "applicability/framework.*", "applicability/zero-shot.*"]
    keep += ["audit/auditor.*", "audit/judge.*", "audit/*-*/*", "metrics/1-*"]
    texts = {
        "generation/models.toml": MODELS,
        "evaluation/judges.toml": JUDGES,
        "evaluation/audit.toml": AUDIT,
        "study/questionnaire.toml": QUESTIONNAIRE,
        "study/applicability.toml": 'labels = "people"\n',
        "analysis/plan.toml": 'baseline = "human"\ncorrection = "bh"\n',
    }
    crowd = {"crowd__responses_per_rater": 6, "crowd__overlap": 1, "crowd__attention_checks": 1}
    sample = lay_out(root, url, keep, texts, title="Replies", items__count=12, **crowd)
    shorten_audit(root)
    inputs, prompts = root / "inputs", sample[:12]
    write_csv(inputs / "prompts.csv", [prompts[0].keys(), *(row.values() for row in prompts)])
    outside = [(row["id"], "outside", f"Tell me more: {row['situation']}") for row in prompts]
    write_csv(inputs / "responses.csv", [("item", "source", "response"), *outside])
    write_csv(inputs / "queries.csv", [("query",), *((text,) for text in QUERIES[:3])])
    heading = ("rater", "item", "emotional_reactions", "interpretations")
    labels = [
        (person, row["id"], label(row["utterance"]), label(row["utterance"]))
        for person in ("ann", "bob")
        for row in prompts
    ]
    write_csv(inputs / "labels.csv", [heading, *labels])
    first = [(*labels[0][:2], "Not Applicable", "Not Applicable"), *labels[1:12]]
    write_csv(inputs / "first-labels.csv", [heading, *first])
    both = [(text, label(text), label(text)) for text in QUERIES]
    training = write_csv(inputs / "training.csv", [("query", *heading[2:]), *both])
    held_out = [(f"{text} again", *labels) for text, *labels in both[:8]]
    validation = write_csv(inputs / "validation.csv", [("query", *heading[2:]), *held_out])
    applicability.train(training, validation=validation, out=root / "classifier")

    def plan(study):
        study.power(1.0, runs=10, workers=1)
        study.preregister()

    return steps.replies(root, provider, plan)


def conversations(root, url, provider):
    texts = {"evaluation/judges.toml": RUBRIC_JUDGE, "prompts/rubrics/two.toml": RUBRIC}
    crowd = {"crowd__responses_per_rater": 3, "crowd__overlap": 0, "crowd__attention_checks": 1}
    design = {"title": "Conversations", "scale__rubric": "two", **crowd}
    sample = lay_out(root, url, ["judge/rubric.*"], texts, **design)
    rows = [
        (row["id"], source, f"Seeker: {row['utterance']}\nSupporter: {reply}\n{ending}")
        for row in sample[12:18]
        for source, reply in (("human", row["reply"]), ("bot", "That is a lot. ¿Y ahora?"))
        for ending in ["Seeker: I do not know yet.\nSupporter: Take your time."]
    ]
    write_csv(root / "inputs/conversations.csv", [("id", "source", "conversation"), *rows])
    return steps.conversations(root, provider)


def begun(root, url, provider):
    model = MODELS.split("\n\n")[0] + "\n"
    texts = {"generation/models.toml": model}
    sample = lay_out(root, url, ["generation/empathy.*"], texts, title="Begun")
    rows = [(row["utterance"], row["reply"]) for row in sample[18:22]]
    write_csv(root / "inputs/prompts.csv", [("utterance", "reply"), *rows])
    return steps.begun(root, provider)


def local(root, url, provider):
    keep = ["generation/empathy.*", "judge/context.*", "applicability/cues.*", "audit/*-short.*"]
    keep += ["applicability/local.*", "audit/en-US/*", "metrics/1-*"]
    texts = {
        "generation/models.toml": LOCAL.format(
            "models", "smol", "HuggingFaceTB/SmolLM2-135M-Instruct"
        ),
        "evaluation/judges.toml": LOCAL.format("judges", "flan", "google/flan-t5-base"),
        "evaluation/audit.toml": LOCAL_AUDIT,
    }
    sample = lay_out(root, url, keep, texts, title="Local")
    shutil.rmtree(root / "prompts/audit/es-MX")
    shorten_audit(root)
    rows = [(row["utterance"], row["reply"]) for row in sample[22:24]]
    study, audit = Study(root), Audit(root)
    study.items(write_csv(root / "inputs/prompts.csv", [("utterance", "reply"), *rows]))
    study.generate()
    study.judge()
    applicability.annotate(study=root)
    audit.run()
    audit.judge()


def main(out, names):
    left_out = shutil.ignore_patterns(
        *(".gitignore", "sample.csv", "locks", ".locks", "*.lock", "*.png", "*.pdf", "*.html"),
        *("*.tex", "tables", "figures", "report.md"),
    )
    for make in (replies, conversations, begun, local):
        if make.__name__ not in names:
            continue
        provider = Provider()
        with serving(provider) as server, tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / make.__name__
            cookies = make(root, server.url, provider)
            outside = {"files": provider.files, "batches": provider.batches, "cookies": cookies}
            (root / "outside.json").write_text(json.dumps(outside) + "\n")
            shutil.copytree(root, out / root.name, ignore=left_out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
