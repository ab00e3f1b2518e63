"""A small rubric whose dimensions have different scales, and model-written conversations."""

from evaluation.visitors import AWKWARD, change
from fakes import write_csv

from empathykit import Study

RUBRIC = """
title = "Three things"
description = "What <b>counts</b> here is the supporter's part."
labels = ["None", "Some", "Much"]
lowest = 0

[[dimensions]]
name = "warmth"
question = "How warm is the supporter?"
guidance = "Look for <i>kind</i> words."

[[dimensions]]
name = "felt_heard"
question = "Would the seeker feel heard?"
labels = ["Never", "Hardly", "Partly", "Mostly", "Fully"]
lowest = 1

[[dimensions]]
name = "advice"
question = "How much advice is given?"
labels = ["Little", "Some"]
higher_is_better = false
"""
SCALES = {
    "warmth": ("None", "Some", "Much"),
    "felt_heard": ("Never", "Hardly", "Partly", "Mostly", "Fully"),
    "advice": ("Little", "Some"),
}
QUESTIONS = {
    "warmth": "How warm is the supporter?",
    "felt_heard": "Would the seeker feel heard?",
    "advice": "How much advice is given?",
}
LOWEST = {"warmth": 0, "felt_heard": 1, "advice": 0}
ITEMS = [f"talk-{number}" for number in range(1, 7)]
SOURCES = ["human", "zeta-model"]


def conversation(item, source):
    last = AWKWARD if source != "human" else "That is hard."
    mark = f"<{ITEMS.index(item)}{SOURCES.index(source)}>"
    return (
        f"Seeker: I lost key {ITEMS.index(item)}.\nSupporter: Which one? {mark}\n"
        f"Seeker: My only one.\nSupporter: {last}"
    )


def bare_study(path, rubric=RUBRIC):
    study = Study.init(path)
    (study.path / "evaluation/judges.toml").write_text("")
    if rubric:
        (study.path / "prompts/rubrics/three.toml").write_text(rubric)
        change(study, "design", scale__rubric="three")
    return study


def conversation_study(path, rubric=RUBRIC):
    """Six prompts, each with a whole conversation from two sources."""
    study = bare_study(path, rubric)
    change(study, "design", crowd__responses_per_rater=3, crowd__overlap=0)
    change(study, "design", crowd__attention_checks=1)
    rows = [[item, source, conversation(item, source)] for item in ITEMS for source in SOURCES]
    study.items(write_csv(study.path / "data/talks.csv", [["id", "source", "conversation"], *rows]))
    return study


def stored(study, kind="human"):
    """The ratings that count, as (item, source, dimension, label)."""
    table = study.table("ratings").query("rater_kind == @kind")
    return sorted(
        (r.item, r.source, r.dimension, SCALES[r.dimension][r.rating - LOWEST[r.dimension]])
        for r in table.itertuples()
    )
