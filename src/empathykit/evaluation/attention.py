"""What an attention check asks for on a scale, and which answers pass it."""

from collections.abc import Sequence

from empathykit.study.settings.rubric import Dimension
from empathykit.study.settings.slider import Slider

_SHARES = (0.2, 0.8)  # of a slider: neither an end nor the middle, where a careless answer falls
_LEEWAY = 0.05  # of a slider's length, since a finger cannot hit one point in a hundred


def targets(dimension: Dimension) -> Sequence[str]:
    """The answers that a check can ask for. `Task.asks` chooses among them."""
    slider = dimension.slider
    if slider is None:
        return dimension.labels
    steps = (slider.high - slider.low) / slider.step
    return [f"{slider.low + round(share * steps) * slider.step:.10g}" for share in _SHARES]


def is_near(slider: Slider, target: float, value: float) -> bool:
    return round(abs(value - target) / (slider.high - slider.low), 9) <= _LEEWAY
