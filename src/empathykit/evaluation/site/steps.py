"""Which screen comes next for a participant, and the questions on it."""

from collections.abc import Mapping, Sequence
from math import isclose
from typing import Literal, NamedTuple

from empathykit.evaluation.materials import Materials
from empathykit.evaluation.site.offers import Offers
from empathykit.evaluation.site.participants import Participant
from empathykit.io.tables.cells import number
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
    name: str  # sent back with the form, so that an old page's answer is never taken for a new one
    fields: Sequence[Field] = ()
    task: Task | None = None  # what a rating or a guess is of
    total: int = 0  # how many screens of this kind the person gets


def step_of(who: Participant, materials: Materials, offers: Offers) -> Step:
    if not who.finished and (step := _before_rating(who, materials) or work_left(who, offers)):
        return step
    if offers.exchanges.misleads and not who.debriefed:
        words = materials.site.words
        field = Field("choice", words.may_keep, [words.keep, words.withdraw])
        return Step("debriefing", "debriefing", [field])
    return Step("finished", "finished")


def _before_rating(who: Participant, materials: Materials) -> Step | None:
    if not who.trained:
        if materials.tutorial.is_out_of_tries(who.quiz_tries):
            return Step("tutorial", "answers")
        questions = enumerate(materials.tutorial.questions, 1)
        fields = [Field(f"q{at}", each.question, each.options) for at, each in questions]
        return Step("tutorial", "tutorial", fields)
    for scale in materials.scales:
        if scale.name not in who.scales:
            fields = [Field(f"q{at}", i, scale.answers) for at, i in enumerate(scale.items, 1)]
            return Step("scale", scale.name, fields)
    return None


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
        return Step("rating", str(who.answered + 1), fields, tasks[who.answered], len(tasks))
    rated = [task for task in tasks if task.response]
    if materials.asks_guess and who.guessed < len(rated):
        field = Field("guess", materials.guess_question, list(materials.authors.values()))
        return Step("guess", str(who.guessed + 1), [field], rated[who.guessed], len(rated))
    return None
