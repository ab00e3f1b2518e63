"""Qualtrics's advanced-format TXT: a block for each list, and a question named by each code."""

import re
from itertools import groupby

from empathykit.evaluation.packs.content import Content
from empathykit.study.records import RatingList

# The format has no randomiser, so each block is moved under one by hand.
_LISTS_IN_A_SURVEY = 50

NO_SLIDER = (
    "Qualtrics's import format has no slider, so people type the number, beside the anchors' "
    "meanings. `empathykit serve` shows a real slider."
)


def is_survey(name: str) -> bool:
    return bool(re.fullmatch(r"survey(-\d+)?\.txt", name))


def write(content: Content) -> dict[str, str]:
    surveys = _surveys(content)
    width = len(str(len(surveys)))
    sizes, written = {}, {}
    for number, lists in enumerate(surveys, 1):
        name = f"survey-{number:0{width}}.txt" if len(surveys) > 1 else "survey.txt"
        sizes[name], written[name] = len(lists), content.render("qualtrics.txt", lists=lists)
    return written | {"checklist.md": content.render("qualtrics.md", surveys=sizes)}


def _surveys(content: Content) -> list[list[RatingList]]:
    """The arms' lists of the same dialogues share a survey, so each survey has every arm."""
    surveys: list[list[RatingList]] = [[]]
    for _, group in groupby(sorted(content.lists, key=_block), _block):
        lists = sorted(group, key=lambda each: each.id)
        if surveys[-1] and len(surveys[-1]) + len(lists) > _LISTS_IN_A_SURVEY:
            surveys.append([])
        surveys[-1] += lists
    return surveys


def _block(rating_list: RatingList) -> str:
    return rating_list.block
