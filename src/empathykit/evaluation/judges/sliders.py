"""How a judge rates on a slider: it chooses among numbers, as it would among labels."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Reply
from empathykit.study.settings.rubric import Dimension
from empathykit.study.settings.slider import Slider

_MOST_STEPS = 1000
_DIGITS = 9  # a local judge is read from its first token, which holds one digit for certain
_LOCAL_POINTS = 5

# As a recipe holds it: the slider's `ends`, and the numbers that the judge has for them.
Asked = Mapping[str, Any]


def as_asked(dimension: Dimension, slider: Slider, is_local: bool) -> dict[str, Any]:
    """An endpoint gets the slider's own numbers. A local judge gets one digit for each anchor."""
    ends = {"ends": [slider.low, slider.high]}
    if is_local:
        count = len(dimension.labels)
        points = count if 2 < count <= _DIGITS else _LOCAL_POINTS
        return ends | {"low": 1, "high": points, "step": 1, "weighted": True}
    if (slider.high - slider.low) / slider.step > _MOST_STEPS + 0.5:
        raise EmpathyKitError(
            f"A judge can rate on a slider of up to {_MOST_STEPS:,} steps, and {slider} in steps "
            f"of {slider.step:g} has more. Choose a larger `step`."
        )
    return ends | {"low": slider.low, "high": slider.high, "step": slider.step}


def points(asked: Asked) -> list[str]:
    """The answers that count."""
    steps = round((asked["high"] - asked["low"]) / asked["step"])
    return [_text(asked["low"] + at * asked["step"]) for at in range(steps + 1)]


def options(asked: Asked) -> list[str]:
    """The same as a prompt lists them."""
    if len(every := points(asked)) <= 11:
        return every
    low, high, step = (_text(asked[key]) for key in ("low", "high", "step"))
    if step == "1" and "." not in low:
        return [f"any whole number from {low} to {high}"]
    return [f"any number from {low} to {high} in steps of {step}"]


def in_words(asked: Asked, anchors: Sequence[str]) -> str:
    """The sentence that takes the place of the line and its anchors."""
    low, high = asked["low"], asked["high"]
    scale = f"The scale runs from {_text(low)} to {_text(high)}"
    if list(anchors) == [f"{low:g}", f"{high:g}"]:
        return f"{scale}."
    gap = (high - low) / (len(anchors) - 1)
    meanings = (f"{round(low + at * gap, 2):g} means {text}" for at, text in enumerate(anchors))
    return f"{scale}, where {', '.join(meanings)}."


def nearest(asked: Asked, value: float) -> str:
    """The judge's answer for a value on the slider, as in a rated example."""
    (low, high), every = asked["ends"], points(asked)
    share: float = (value - low) / (high - low)
    return every[round(share * (len(every) - 1))]


def value_of(asked: Asked, reply: Reply) -> float:
    """A local judge's is the mean under its probabilities, so it can fall between the points."""
    (low, high), steps = asked["ends"], round((asked["high"] - asked["low"]) / asked["step"])
    place: float = reply.choice or 0
    if asked.get("weighted") and reply.probabilities:
        place = fmean(range(steps + 1), reply.probabilities)
    return float(round(low + (high - low) * place / steps, 6))


def _text(number: float) -> str:
    return f"{round(number, 9) + 0:.10g}"  # adding 0 turns -0.0 into 0.0
