"""Which screen comes next for a participant, and the questions on it."""

from collections.abc import Iterator, Mapping, Sequence
from math import isclose
from typing import Literal, NamedTuple

from empathykit.evaluation.materials import Materials
from empathykit.evaluation.site.offers import Offers
from empathykit.evaluation.site.participants import Participant
from empathykit.io.tables.cells import number
from empathykit.study.records import digest
from empathykit.study.settings.slider import Slider
from empathykit.study.views.lists import Task

WITHDRAW = 2  # the debriefing's second option


class Field(NamedTuple):
    """One question: radio buttons, whose values count from 1, or a slider and its anchors."""

    name: str
    legend: str
    options: Sequence[str]
    hint: str = ""
    slider: Slider | None = None

    def chosen(self, form: Mapping[str, str]) -> float | None:
        """None unless the form has an answer that this question offers."""
        text = form.get(self.name, "")
        if self.slider is None:
            return {str(at): at for at in range(1, len(self.options) + 1)}.get(text)
        value = number(text.strip())
        if value is None or value not in self.slider:
            return None
        steps = (value - self.slider.low) / self.slider.step
        return value if isclose(steps, round(steps), abs_tol=1e-6) else None


class Step(NamedTuple):
    kind: Literal["tutorial", "scale", "rating", "guess", "debriefing", "finished"]
    name: str
    fields: Sequence[Field] = ()
    task: Task | None = None  # what a rating or a guess is of
    total: int = 0  # how many screens of this kind the person gets
    version: str = ""  # which try at the comprehension check, or which wording of a questionnaire

    @property
    def id(self) -> str:
        """Sent back with the form, so that an old page's answer is never taken for a new one."""
        return "-".join(filter(None, (self.kind, self.name, self.version)))


def due(who: Participant, offers: Offers) -> Iterator[Step]:
    """The steps that they may take now. The first is shown, but another can be on an open page,
    if a questionnaire has been added ahead of it."""
    materials = offers.materials
    if not who.finished and not who.trained:
        yield _tutorial(who, materials)
        return
    if not who.finished:
        for scale in materials.scales:
            if scale.name not in who.scales:
                fields = [Field(f"q{at}", i, scale.answers) for at, i in enumerate(scale.items, 1)]
                yield Step("scale", scale.name, fields, version=digest(scale.wording)[:8])
        if step := work_left(who, offers):
            yield step
            return
    if offers.exchanges.misleads and not who.debriefed:
        words = materials.site.words
        field = Field("choice", words.may_keep, [words.keep, words.withdraw])
        yield Step("debriefing", "debriefing", [field])
    else:
        yield Step("finished", "finished")


def _tutorial(who: Participant, materials: Materials) -> Step:
    if materials.tutorial.is_out_of_tries(who.quiz_tries):
        return Step("tutorial", "answers")
    questions = enumerate(materials.tutorial.questions, 1)
    fields = [Field(f"q{at}", each.question, each.options) for at, each in questions]
    return Step("tutorial", "tutorial", fields, version=str(who.quiz_tries or ""))


def hints(step: Step, materials: Materials, form: Mapping[str, str]) -> dict[str, str]:
    """For each wrong answer to the comprehension check. The page of right answers has no fields."""
    return {
        field.name: question.hint
        for field, question in zip(step.fields, materials.tutorial.questions, strict=False)
        if field.chosen(form) not in (None, question.options.index(question.answer) + 1)
    }


def work_left(who: Participant, offers: Offers) -> Step | None:
    """Guesses follow the last rating, since asking who wrote one reply would colour the next."""
    materials, tasks = offers.materials, offers.tasks(who.list, who.rater)
    rubric = materials.rubric
    if who.answered < len(tasks):
        fields = [
            Field(
                "rating" if rubric.plain else f"rating-{each.name}",
                each.question,
                each.labels,
                each.guidance,
                each.slider,
            )
            for each in rubric.dimensions
        ]
        if materials.in_pairs:  # the answers stand in the order of the replies
            fields = [fields[0]._replace(options=materials.checked[::-1])]
        return Step("rating", str(who.answered + 1), fields, tasks[who.answered], len(tasks))
    rated = [task for task in tasks if task.response]
    if materials.asks_guess and who.guessed < len(rated):
        field = Field("guess", materials.guess_question, list(materials.authors.values()))
        return Step("guess", str(who.guessed + 1), [field], rated[who.guessed], len(rated))
    return None
