"""What a judge is told: the framework, the rated examples, and one question."""

from collections.abc import Mapping, Sequence
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.judges import sliders
from empathykit.io import files
from empathykit.llm.base import Prompt
from empathykit.llm.labels import LETTERS
from empathykit.runner.jobs import Job
from empathykit.study.records import PLAIN, Pair, Response, Turn
from empathykit.study.settings import DESIGN, JUDGES, Settings
from empathykit.study.settings.examples import Example, filled_in, read_examples, shown_with
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.settings.templates import Template
from empathykit.study.store.contents import Contents

Constants = Mapping[str, Any]

_OF_RUBRICS = ("conversation", "framework", "dimensions", "guidance")
VARIABLES = (
    *_OF_RUBRICS,
    *("reply", "labels", "question", "instructions", "examples", "reasons", "condition"),
)
PAIR_VARIABLES = (
    *("reply_a", "reply_b", "conversation_a", "conversation_b"),
    *("labels", "question", "instructions", "reasons"),
)
# A setting, and the variables through which it can reach the prompt.
_THROUGH = {
    "reasons": ["reasons"],
    "examples": ["examples"],
    "order_check": ["labels"],
    "conditions": ["condition", "question"],
    "framework": ["framework", "guidance", "instructions"],
}


def default_template(settings: Settings, spec: JudgeSpec, conversations: bool) -> str:
    if settings.design.pairs:
        return "pair-short" if spec.local and not conversations else "pair"
    if settings.rubric.plain and not conversations:
        if not spec.local:
            return "rating"
        # A study from before `context` keeps the template that its ratings were made under.
        return "context" if (settings.root / "prompts/judge/context.toml").exists() else "short"
    return "rubric-short" if spec.local else "rubric"


def constants_of(settings: Settings, spec: JudgeSpec, template: Template) -> dict[str, Any]:
    """Only what the template shows: editing other texts must not undo this judge's work."""
    if settings.design.pairs:
        _require_fit_for_pairs(settings, spec, template)
    _require_effect(settings, spec, template)
    rubric, uses = settings.rubric, template.uses

    def instructions() -> str:
        return files.read_text(settings.instructions).strip() if spec.framework else ""

    constants: dict[str, Any] = {"instructions": instructions()} if uses("instructions") else {}
    if uses("framework"):
        description = rubric.description if spec.framework else ""
        constants["framework"] = instructions() if rubric.plain else description
    asked: list[dict[str, Any]] = [
        {"labels": list(dimension.labels)}
        | ({"question": dimension.question} if uses("question") or uses("dimensions") else {})
        | ({"slider": sliders.as_asked(dimension, slider, spec.local)} if slider else {})
        for dimension, slider in ((each, each.slider) for each in rubric.dimensions)
    ]
    is_fixed = not rubric.plain or any(map(uses, _OF_RUBRICS))
    if is_fixed:
        guides = spec.framework and (uses("guidance") or uses("dimensions"))
        constants["dimensions"] = [
            question | {"name": d.name, "title": d.title, "guidance": d.guidance if guides else ""}
            for question, d in zip(asked, rubric.dimensions, strict=True)
        ]
    else:
        constants |= asked[0]
    if pairs := settings.design.pairs:
        constants["labels"] = list(LETTERS[: len(pairs.scale)])
    if spec.reasons:
        constants["reasons"] = True
    if settings.design.sources.plain_text:
        constants["plain_text"] = True
    if spec.conditions:
        levels = settings.design.conditions.levels
        constants["conditions"] = {name: level.text.strip() for name, level in levels.items()}
    if spec.examples:
        named_in = f"{settings.root / JUDGES}, 'examples' of {spec.name}"
        examples = read_examples(settings.root, spec.examples, rubric, named_in)
        is_fixed = is_fixed or any("item" in example for example in examples)
        constants["examples"] = examples[: spec.shots] if is_fixed else examples
        constants["shots"] = spec.shots
    return constants


def _require_fit_for_pairs(settings: Settings, spec: JudgeSpec, template: Template) -> None:
    for side in "ab":
        if not template.uses(f"(reply|conversation)_{side}"):
            raise EmpathyKitError(
                f"The study compares pairs, and {template.path} never shows `reply_{side}`. Leave "
                f"the `template` of {spec.name} out, or write one like prompts/judge/pair.toml."
            )
    needless = {
        "order_check": "every pair is judged in both orders anyway",
        "examples": "those are ratings of single replies, and the study compares pairs",
    }
    for setting, why in needless.items():
        if getattr(spec, setting):
            raise EmpathyKitError(
                f"{settings.root / JUDGES}: {spec.name} has `{setting}`, but {why}. Remove it."
            )


def _require_effect(settings: Settings, spec: JudgeSpec, template: Template) -> None:
    for setting, variables in _THROUGH.items():
        is_set = getattr(spec, setting) != JudgeSpec.model_fields[setting].default
        if is_set and not any(map(template.uses, variables)):
            raise EmpathyKitError(
                f"{template.path} never uses `{variables[0]}`, so '{setting}' of {spec.name} would "
                "do nothing. Add it as in a new study's prompts/judge/, or remove that setting."
            )
    if len(settings.rubric.dimensions) > 1 and not template.uses("question"):
        raise EmpathyKitError(
            f"{template.path} never uses `question`, so {spec.name} could not tell the rubric's "
            "dimensions apart. Add {{ question }} to it."
        )
    on_sliders = [bool(dimension.slider) for dimension in settings.rubric.dimensions]
    if any(on_sliders) and not template.uses("question"):
        raise EmpathyKitError(
            f"{template.path} never uses `question`, so {spec.name} would not be told what the "
            "slider's numbers mean. Add {{ question }} to it."
        )
    where = f"{settings.root / JUDGES}: {spec.name} has"
    if spec.order_check and all(on_sliders):
        raise EmpathyKitError(
            f"{where} an `order_check`, but a slider has no labels to reverse. Remove it."
        )
    if spec.conditions and not settings.design.conditions.levels:
        raise EmpathyKitError(
            f"{where} `conditions = true`, but the study has none. List them under "
            f"[conditions.levels] in {DESIGN}, or remove that setting."
        )
    if spec.conditions and (twins := next(settings.design.conditions.lookalikes(), None)):
        raise EmpathyKitError(
            f"{where} `conditions = true`, but {' and '.join(twins)} would look the same to it. "
            f"Give each its own `text` in {DESIGN}."
        )


def questions_in(constants: Constants) -> list[Constants]:
    """Each with its dimension's `name` and `labels`, and its `slider` if it has one."""
    own = {key: constants[key] for key in ("question", "labels", "slider") if key in constants}
    return constants.get("dimensions") or [{"name": PLAIN, **own}]


def held_out(constants: Constants) -> Sequence[Example]:
    """The examples whose prompts this judge never rates.

    Otherwise it rates every prompt, and an example gives way to the next where it is the one rated.
    """
    examples: Sequence[Example] = constants.get("examples", ())
    return examples if "dimensions" in constants or any("item" in e for e in examples) else ()


class JudgePrompts:
    """Writes one judge's prompts for one study. `constants` may be an earlier version's."""

    def __init__(self, job: Job, contents: Contents, constants: Constants | None = None) -> None:
        whole = "conversation_a" if contents.design.pairs else "conversation"
        if contents.has_conversations and not job.template.uses(whole):
            raise EmpathyKitError(
                f"this study rates whole conversations, and {job.template.path} shows a single "
                f"reply. Leave the judge's `template` out, or use `{whole}` in it."
            )
        self.job, self.constants, self._items = job, constants or job.constants, contents.items
        self._questions = {each["name"]: _worded(each) for each in questions_in(self.constants)}
        self._as_shown = contents.design.sources.as_shown
        self._places_condition = job.template.uses("condition")
        examples = self.constants.get("examples", ())
        self._examples = [
            self._example(filled_in(each, contents.items, contents.responses)) for each in examples
        ]

    def prompt(
        self,
        response: Response | Pair,
        dimension: str = PLAIN,
        reverse: bool = False,
        condition: str = "",
    ) -> Prompt:
        """A judge gets the response's words and the `condition`'s text, and never the source."""
        if isinstance(response, Pair):
            return self._of_pair(response)
        response = self._as_shown(response)
        item, question = self._items[response.item], self._questions[dimension]
        reply, examples = response.text or "", self._examples
        if not held_out(self.constants):
            examples = shown_with(examples, self.constants.get("shots", 0), item.utterance, reply)
        values = {
            "reasons": False,
            **self.constants,
            **question,
            **_conversation(response.turns, item.utterance, reply),
            "labels": question["labels"][:: -1 if reverse else 1],
            "examples": [{**each, "rating": each["ratings"][dimension]} for each in examples],
            "reply": reply,
            "condition": condition,
        }
        if condition and not self._places_condition:
            values["question"] = f"{condition}\n\n{question['question']}"
        return self.job.prompt(item, values)

    def _of_pair(self, pair: Pair) -> Prompt:
        values = {"reasons": False, **self.constants}
        for side, response in zip("ab", map(self._as_shown, pair), strict=True):
            values[f"reply_{side}"] = response.text or ""
            values[f"conversation_{side}"] = _spoken(response.turns or ())
        return self.job.prompt(self._items[pair.first.item], values)

    def _example(self, example: Example) -> Example:
        ratings = dict(example.get("ratings") or {PLAIN: example["rating"]})
        for name, question in self._questions.items():
            if "slider" in question:
                ratings[name] = sliders.nearest(question["slider"], ratings[name])
        texts = {key: example[key] for key in ("situation", "emotion", "utterance", "reply")}
        said = _conversation(example.get("turns"), example["utterance"], example["reply"])
        return texts | said | {"ratings": ratings}


def _worded(question: Constants) -> Constants:
    """A slider reaches any template through the question and the labels."""
    if not (slider := question.get("slider")):
        return question
    text = f"{question['question']} {sliders.in_words(slider, question['labels'])}"
    return {**question, "question": text, "labels": sliders.options(slider)}


def _conversation(turns: Sequence[Turn] | None, utterance: str, reply: str) -> dict[str, object]:
    turns = turns or (("seeker", utterance), ("supporter", reply))
    return {"conversation": _spoken(turns)}


def _spoken(turns: Sequence[Turn]) -> list[dict[str, str]]:
    return [{"speaker": who.capitalize(), "text": text} for who, text in turns]
