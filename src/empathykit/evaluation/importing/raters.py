"""Whether the ids in a file stand for the people that they seem to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from empathykit.evaluation.importing.layout.refusals import BY_FILE
from empathykit.evaluation.importing.participants import PersonWork
from empathykit.evaluation.importing.request import FILE
from empathykit.evaluation.importing.sheet import SET_ASIDE, Sheet, cells_of, widened
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled, quoted
from empathykit.evaluation.importing.versions import shown_for
from empathykit.io.tables.headings import is_model
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.pseudonyms import MTURK_ID, PROLIFIC_ID, Pseudonyms

_LABEL_STUDIO = "Label Studio"
_OWN_NUMBERS = (
    "Each installation of Label Studio numbers its annotators from 1, so they may be different "
    "people. If so, add --column rater=file; if not, --column rater=annotator."
)


def named_by_file(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Adds a column `file`. Files of one name are told apart by their folders."""
    paths = [PurePath(s.table.name.replace(": ", "/").removesuffix(".gz")) for s in sheets]
    folders = Counter(stem for stem, _ in {(path.stem, path.parent) for path in paths})
    named = []
    for sheet, path in zip(sheets, paths, strict=True):
        name = f"{path.parent.name}-{path.stem}" if folders[path.stem] > 1 else path.stem
        names = [name] * len(sheet.table.rows)
        annotators = cells_of(sheet.table, "annotator") if sheet.platform == _LABEL_STUDIO else []
        if len(set(annotators) - {""}) > 1:
            names = [f"{name}-{annotator}" for annotator in annotators]
        table = widened(sheet.table, [{FILE: each} for each in names])
        named.append(replace(sheet, table=table) if sheet.table.find([FILE]) is None else sheet)
    return named


def named_like_models(works: Collection[PersonWork]) -> list[str]:
    names = dict.fromkeys(work.participant for work in works if work.given)
    chosen = (
        name for name in names if not PROLIFIC_ID.fullmatch(name) and not MTURK_ID.fullmatch(name)
    )
    if not (models := list(filter(is_model, chosen))):
        return []
    return [
        f"Note: raters named after models are taken for people: {quoted(models)}. If they are "
        "models, leave them out with --where or --skip; --undo takes back what was stored. "
        "`report --ratings` reads judges' ratings, with a column rater_kind."
    ]


def require_one_installation(
    works: Collection[PersonWork], files: Mapping[str, int], settings: Settings, contents: Contents
) -> list[str]:
    """Refuses a numbered annotator who seems to be two people, and notes one who could be."""
    numbered = defaultdict(list)
    for work in works if _LABEL_STUDIO in files else ():
        is_sound = work.given and work.status not in SET_ASIDE
        if work.platform == _LABEL_STUDIO and work.participant.isdecimal() and is_sound:
            numbered[work.participant].append(work)
    if not numbered:
        return []
    pseudonyms, notes = Pseudonyms(Store(settings.root), contents, create=False), []
    for annotator, annotations in numbered.items():
        rater = pseudonyms.of(annotator)
        ids = {work.id(pseudonyms, rater) for work in annotations}
        stored = {
            s.id: s
            for s in contents.submissions.values()
            if (s.rater, s.platform) == (rater, _LABEL_STUDIO)
        }
        earlier = stored.values() if ids.isdisjoint(stored) else ()  # else it is a later export
        topics = {name for submission in earlier for name in submission.given}
        is_two = files[_LABEL_STUDIO] > 1 and _are_two_people(annotations)
        if is_two or _repeats(annotations, topics, contents):
            raise Unsettled(
                f"Annotator {annotator} is in more than one export, with different annotations "
                f"of the same numbers or tasks. {_OWN_NUMBERS}",
                [BY_FILE, Remedy("they are one person", {"rater": ["annotator"]})],
            )
        if earlier:
            notes.append(f"Note: annotator {annotator} is in an earlier import too. {_OWN_NUMBERS}")
    return notes


def _are_two_people(annotations: Sequence[PersonWork]) -> bool:
    """One installation uses an annotation's number once, and one person does a task once."""
    numbers = {work.key.partition(" ")[0] for work in annotations}
    answers = {(work.key, *given[1:]) for work in annotations for given in work.given}
    asked = {answer[1:-1] for answer in answers}
    return len(numbers) < len(annotations) or len(asked) <= 0.75 * len(answers)


def _repeats(annotations: Sequence[PersonWork], topics: set[str], contents: Contents) -> bool:
    """Whether most of the ratings are of what that annotator has rated already."""
    every = [each for work in annotations for each in work.given]
    shown = shown_for((each.key for each in every), contents.responses)
    given = [each.topic(shown) for each in every if each.key in shown]
    return len(given) > 1 and 2 * sum(name in topics for name in given) > len(given)
