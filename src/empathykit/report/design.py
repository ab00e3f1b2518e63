"""Which design the ratings show, and which model follows, in words."""

from empathykit.analysis.differences import Differences
from empathykit.render.words import joined, number

_GROUPS = {"item:source": "response"}
_RATERS = {
    "between": "Each rater rated one source (between subjects)",
    "within": "Raters rated several sources (within subjects)",
    "mixed": "Some raters rated several sources, and the others one",
    "one": "All ratings have one rater",
}
_ITEMS = {
    "crossed": "prompts were answered by several sources",
    "nested": "each prompt was answered by one source",
}


def group_name(group: str) -> str:
    return _GROUPS.get(group) or group.replace("item", "prompt").replace(":", " by ")


def random_effects(found: Differences) -> str:
    model = found.models["main"]
    in_order = sorted(model.random, key=lambda group: model.formula.index(f"|{group})"))
    groups = list(map(group_name, in_order))
    return f"random intercepts for {joined(groups)}" if groups else "no random effects"


def sentence(found: Differences) -> str:
    """For an evaluator whose main model was fitted."""
    text = (
        f"{_RATERS[found.design.raters]}, and {_ITEMS[found.design.items]}, so the model has "
        f"{random_effects(found)}."
    )
    if found.family != "gaussian" and found.contrasts and (df := found.contrasts[0].df):
        text += (
            f" Its variances rest on few raters or prompts, so the tests use t with "
            f"{number(df, 1)} degrees of freedom."
        )
    return text
