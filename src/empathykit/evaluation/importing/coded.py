"""An export of a pack, whose codes say what each answer is of. Nothing has to be inferred."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from empathykit.errors import EmpathyKitError
from empathykit.evaluation import attention, questionnaire
from empathykit.evaluation.importing.layout.columns import bare
from empathykit.evaluation.importing.sheet import SET_ASIDE, Sheet, first_of
from empathykit.io.tables import fold
from empathykit.io.tables.cells import spelling
from empathykit.study.records import PLAIN, Response
from empathykit.study.settings import DESIGN, SITE_TEXTS, Settings
from empathykit.study.settings.rubric import Rubric
from empathykit.study.settings.site_texts import TEQ, Site, scales_of
from empathykit.study.settings.slider import Slider
from empathykit.study.settings.toml import read_settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import MTURK
from empathykit.study.views.lists import CODE, DEBRIEFING, NO_CODE, Task, choice_values, tasks_of

_NUMBERED = ("Qualtrics", MTURK)  # where the pack itself fixed what each number means

Pair = tuple[int, int | str, str]  # a column of ratings, its code or column of codes, its dimension


@dataclass(frozen=True)
class Coded:
    sheet: Sheet  # with labels in place of the pack's numbers
    pairs: list[Pair]
    responses: dict[str, Response]  # by code
    checks: dict[str, list[str]]  # code -> the right answer
    slider: Slider | None  # if the checks are on one
    conditions: dict[str, str | None]  # by code
    guesses: dict[str, int]  # code -> the column that asks who wrote it
    withdrawn: list[int]  # the rows of those who withdrew at the debriefing


def read_coded(
    sheet: Sheet, settings: Settings, contents: Contents, has_codes: bool
) -> Coded | None:
    """None for any other file. With `has_codes`, the user has said what the numbers mean."""
    table, rubric = sheet.table, settings.rubric
    if not (pairs := _pairs(sheet, rubric)):
        return None
    tasks = {t.code: t for each in Store(settings.root).lists.read() for t in tasks_of(each)}
    pairs, guesses = _without_guesses(pairs, tasks)
    if not (pairs := _by_dimension(pairs, tasks, rubric)):
        raise EmpathyKitError(f"{table.name} has a pack's guesses, but none of its ratings.")
    # A check is of the pack's first dimension, and the study may have gained others since.
    asked = {dimension for *_, dimension in pairs}
    checked = min(rubric.dimensions, key=lambda dimension: dimension.name not in asked)
    first, labels = checked.name, attention.targets(checked)
    stored = {response.id: response for response in contents.every_response}
    responses, checks = {}, {}
    for rating, place, dimension in pairs:
        for at, row in enumerate(table.rows):
            code = (row[place] if isinstance(place, int) else place).casefold()
            if not row[rating] or code in ("", NO_CODE):
                continue
            task = tasks.get(code)
            if task is None or (task.response and task.response not in stored):
                if sheet.work_in(at).dropped or sheet.work_in(at).status in SET_ASIDE:
                    continue  # work that was set aside may hold anything
                raise EmpathyKitError(
                    f"{table.place(at, place if isinstance(place, int) else rating)}: "
                    f"'{code[:40]}' is not the code of anything in this study's lists. Import "
                    "the file into the study that wrote the pack, with the [scale] that it had "
                    "then."
                )
            if dimension not in rubric.scales:
                raise EmpathyKitError(
                    f"{table.place(at, rating)}: the pack asked a question that the study no "
                    f"longer asks. Change [scale] in {DESIGN} back."
                )
            if task.response:
                responses[code] = stored[task.response]
            else:
                checks[code] = [labels[task.asks(labels) - 1]]

    pairs = [pair for pair in pairs if pair[2] in rubric.scales] or [(*pairs[0][:2], first)]
    pairs.sort(key=lambda pair: pair[2] != first)
    meanings: dict[int, dict[str, str]] = {}
    if sheet.platform in _NUMBERED:
        numbers = {
            d.name: dict(zip(map(str, choice_values(d.labels)), d.labels, strict=True))
            for d in rubric.dimensions
            if not (d.slider or has_codes)
        }
        meanings = {rating: numbers[name] for rating, _, name in pairs if name in numbers}
        meanings |= {column: {"1": "human", "2": "llm"} for column in guesses.values()}
        teq = [at for at, t in enumerate(table.header) if re.fullmatch(r"teq\d+", fold(bare(t)))]
        meanings |= dict.fromkeys(teq, _teq_meanings(settings) if teq else {})
    meanings |= {place: {NO_CODE: ""} for _, place, _ in pairs if isinstance(place, int)}
    rows = [list(row) for row in table.rows]
    for row in rows:
        for column, meaning in meanings.items():
            row[column] = row[column] and meaning.get(spelling(row[column]), row[column])
    notes = list(sheet.notes)
    misleads = settings.design.conditions.misleads({r.source_kind for r in stored.values()})
    if misleads and sheet.platform == "Qualtrics" and first_of(table, DEBRIEFING) is None:
        notes.append(
            f"Warning: this file has no column '{DEBRIEFING}', so whoever withdrew there is still "
            "in it. Export the survey again with every question."
        )
    return Coded(
        replace(sheet, table=replace(table, rows=rows), notes=notes),
        pairs,
        responses,
        checks,
        checked.slider,
        {code: tasks[code].condition for code in responses},
        guesses,
        _withdrawn(sheet, settings),
    )


def _without_guesses(
    pairs: list[Pair], tasks: Mapping[str, Task]
) -> tuple[list[Pair], dict[str, int]]:
    """In Qualtrics, the question of who wrote a response has a code of its own."""
    if not any(isinstance(place, str) for _, place, _ in pairs):
        return pairs, {}
    asked: dict[int | str, str] = {task.guess_code: code for code, task in tasks.items()}
    guesses = {asked[place]: column for column, place, _ in pairs if place in asked}
    return [pair for pair in pairs if pair[1] not in asked], guesses


def _withdrawn(sheet: Sheet, settings: Settings) -> list[int]:
    table = sheet.table
    if sheet.platform != "Qualtrics" or (column := first_of(table, DEBRIEFING)) is None:
        return []
    words = read_settings(settings.root / SITE_TEXTS, Site).words
    stays, leaves = ("", "1", spelling(words.keep)), ("2", spelling(words.withdraw))
    answers = [spelling(row[column]) for row in table.rows]
    for at, answer in enumerate(answers):
        if answer not in stays + leaves and not sheet.work_in(at).dropped:
            raise EmpathyKitError(
                f"{table.place(at, column)}: '{answer[:200]}' is neither `keep` nor `withdraw` in "
                f"{SITE_TEXTS}, so it is not known whether this person withdrew. Word those as "
                "the survey did, or export numbers in place of choice text."
            )
    return [at for at, x in enumerate(answers) if x in leaves and not sheet.work_in(at).dropped]


def _pairs(sheet: Sheet, rubric: Rubric) -> list[Pair]:
    """Qualtrics names a question by its code. Elsewhere, `rating_3` goes with `code_3`.

    Under a rubric it is `rating_3_advice`.
    """
    names = [fold(bare(title)) for title in sheet.table.header]
    # A question that was turned into Qualtrics's slider is exported as CODE_1.
    codes = [re.fullmatch(rf"({CODE.pattern})1?", name) for name in names]
    pairs: list[Pair] = [(at, code[1], PLAIN) for at, code in enumerate(codes) if code]
    for at, name in enumerate(names):
        found = re.fullmatch(r"rating(\d*)(.*)", name)
        if found and f"code{found[1]}" in names and not (found[2] and rubric.plain):
            column, dimension = names.index(f"code{found[1]}"), rubric.find(found[2] or PLAIN)
            if any(CODE.fullmatch(row[column].casefold()) for row in sheet.table.rows):
                pairs.append((at, column, dimension.name if dimension else ""))
    return pairs


def _by_dimension(pairs: list[Pair], tasks: Mapping[str, Task], rubric: Rubric) -> list[Pair]:
    """In Qualtrics, each of a rubric's questions has a code of its own."""
    if rubric.plain or not any(isinstance(place, str) for _, place, _ in pairs):
        return pairs
    asked: dict[int | str, tuple[int | str, str]] = {
        task.code_for(name): (code, name) for code, task in tasks.items() for name in rubric.scales
    }
    return [(rating, *asked.get(place, (place, name))) for rating, place, name in pairs]


def _teq_meanings(settings: Settings) -> dict[str, str]:
    """The pack numbered the answers from 1, and they may have been translated."""
    meanings = {str(at): word for at, word in enumerate(questionnaire.ANSWERS, 1)}
    for scale in scales_of(settings):
        if scale.name == TEQ:
            translated = zip(map(spelling, scale.answers), questionnaire.ANSWERS, strict=True)
            meanings = dict(translated) | meanings
    return meanings


def require_same(
    shown: Sequence[Response], taken: dict[tuple[str, str], Response], name: object
) -> None:
    """A code names one version of a response, and its rating must never go to another."""
    for response in shown:
        if taken.get((response.item, response.source), response).id != response.id:
            raise EmpathyKitError(
                f"{name} has ratings of two versions of '{response.source}', and a source cannot "
                "mix versions. Keep the rows of one pack."
            )
