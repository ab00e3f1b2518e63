"""What a judge is told: the framework, the rated examples, and one question on one response."""

from collections.abc import Mapping, Sequence
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.study.records import PLAIN, Item, Response, Turn
from empathykit.study.settings import INSTRUCTIONS, JUDGES, Settings
from empathykit.study.settings.examples import Example, read_examples, shown_with
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.settings.templates import Template

Constants = Mapping[str, Any]

_OF_RUBRICS = ("conversation", "framework", "dimensions", "guidance")
VARIABLES = (*_OF_RUBRICS, "reply", "labels", "question", "instructions", "examples", "reasons")
# A setting, and the variables through which it can reach the prompt.
_THROUGH = {
    "reasons": ["reasons"],
    "examples": ["examples"],
    "order_check": ["labels"],
    "framework": ["framework", "guidance", "instructions"],
}


def default_template(settings: Settings, spec: JudgeSpec, conversations: bool) -> str:
    if settings.rubric.plain and not conversations:
        if not spec.local:
            return "rating"
        # A study from before `context` keeps the template that its ratings were made under.
        return "context" if (settings.root / "prompts/judge/context.toml").exists() else "short"
    return "rubric-short" if spec.local else "rubric"


def constants_of(settings: Settings, spec: JudgeSpec, template: Template) -> dict[str, Any]:
    """Only what the template shows: editing other texts must not undo this judge's work."""
    _require_effect(settings, spec, template)
    rubric, uses = settings.rubric, template.uses

    def instructions() -> str:
        return files.read_text(settings.root / INSTRUCTIONS).strip() if spec.framework else ""

    constants: dict[str, Any] = {"instructions": instructions()} if uses("instructions") else {}
    if uses("framework"):
        description = rubric.description if spec.framework else ""
        constants["framework"] = instructions() if rubric.plain else description
    asked: list[dict[str, Any]] = [
        {"labels": list(dimension.labels)}
        | ({"question": dimension.question} if uses("question") or uses("dimensions") else {})
        for dimension in rubric.dimensions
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
    if spec.reasons:
        constants["reasons"] = True
    if spec.examples:
        named_in = f"{settings.root / JUDGES}, 'examples' of {spec.name}"
        examples = read_examples(settings.root, spec.examples, rubric, named_in)
        is_fixed = is_fixed or any("item" in example for example in examples)
        constants["examples"] = examples[: spec.shots] if is_fixed else examples
        constants["shots"] = spec.shots
    return constants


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


def questions_in(constants: Constants) -> list[Constants]:
    """Each with its dimension's `name` and `labels`."""
    return constants.get("dimensions") or [{"name": PLAIN, "labels": constants["labels"]}]


def held_out(constants: Constants) -> Sequence[Example]:
    """The examples whose prompts this judge never rates.

    Otherwise it rates every prompt, and an example gives way to the next where it is the one rated.
    """
    examples: Sequence[Example] = constants.get("examples", ())
    return examples if "dimensions" in constants or any("item" in e for e in examples) else ()


def values_for(
    constants: Constants,
    question: Constants,
    examples: Sequence[Example],
    item: Item,
    response: Response,
    reverse: bool,
) -> dict[str, object]:
    """A judge gets the words of the response and nothing else about it, so it is blind."""
    reply = response.text or ""
    if not held_out(constants):
        examples = shown_with(examples, constants.get("shots", 0), item.utterance, reply)
    shown = []
    for example in examples:
        ratings = example.get("ratings") or {PLAIN: example["rating"]}
        texts = {key: example[key] for key in ("situation", "emotion", "utterance", "reply")}
        said = _conversation(example.get("turns"), example["utterance"], example["reply"])
        shown.append(texts | said | {"ratings": ratings, "rating": ratings[question["name"]]})
    return {
        "reasons": False,
        **constants,
        **question,
        **_conversation(response.turns, item.utterance, reply),
        "labels": question["labels"][:: -1 if reverse else 1],
        "examples": shown,
        "reply": reply,
    }


def _conversation(turns: Sequence[Turn] | None, utterance: str, reply: str) -> dict[str, object]:
    turns = turns or (("seeker", utterance), ("supporter", reply))
    return {"conversation": [{"speaker": who.capitalize(), "text": text} for who, text in turns]}
