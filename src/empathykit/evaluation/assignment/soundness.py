"""Why a design could not answer its question, and what would."""

from collections.abc import Iterator

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.evaluation.assignment.pairing import Pairing
from empathykit.io.tables.cells import fold
from empathykit.study.settings import DESIGN, PLAN, QUESTIONNAIRE, Design, Settings
from empathykit.study.settings.site_texts import scales_of
from empathykit.study.store.contents import Contents
from empathykit.study.views.moderators import known_columns

_IN_EVERY_TABLE = ("emotion", "valence", "words")


def require_sound(design: Design, dealing: Counterbalance, per_rater: int, prompts: int) -> None:
    """Of a study with this many `prompts` that every source has answered."""
    if problems := [*_in_factors(design, dealing), *_in_lists(dealing, per_rater, prompts)]:
        raise refusal(problems)


def refusal(problems: list[str]) -> EmpathyKitError:
    lines = [f"The design in {DESIGN} cannot answer its question.", *problems]
    return EmpathyKitError("\n- ".join(lines))


def _in_factors(design: Design, dealing: Counterbalance) -> Iterator[str]:
    for twin, name in design.conditions.lookalikes():
        yield (
            f"The conditions {twin} and {name} look the same to a participant, so nothing "
            "could differ between them. Give each its own `text`."
        )
    if len(design.conditions.levels) == 1:
        yield (
            f"{dealing.conditions[0]} is the only condition, so there is nothing to compare it "
            "with. Add another under [conditions.levels]; `no-label = {}` is one without a text."
        )
    if design.pairs and not dealing.rotations:
        other = ', or set compare = "all" under [pairs]' if len(dealing.sources) > 1 else ""
        yield (
            f"There is nothing to set against {listing(dealing.sources)}. Add a source with "
            f"`empathykit generate`{other}."
        )
    elif dealing.sources_within and len(dealing.sources) < 2:
        yield (
            "Sources are to vary within people, but the study has fewer than two. Run "
            '`empathykit generate` first, or set vary = "between" under [sources].'
        )
    if dealing.sources_within and design.exclusions.several_sources:
        yield (
            "Everyone is to rate several sources, so `several_sources` under [exclusions] would "
            "leave everyone out. Set it to false."
        )


def _in_lists(dealing: Counterbalance, per_rater: int, prompts: int) -> Iterator[str]:
    if isinstance(dealing, Pairing):  # a list need not have every pair of sources
        return
    cells, showings = dealing.cells_seen, dealing.showings
    counts = ((dealing.sources_seen, "sources"), (dealing.conditions_seen, "conditions"))
    seen = " under ".join(f"{count} {name}" for count, name in counts if count > 1)
    if per_rater < cells:
        yield (
            f"Each person is to see {seen}, but a list has room for only {per_rater}. Set "
            f"responses_per_rater to {cells}, or better {2 * cells} or more, or vary a factor "
            "between people."
        )
    elif spare := per_rater % showings:
        yield (
            f"Each prompt is shown with {showings} sources, which does not fill a list of "
            f"{per_rater}. Set responses_per_rater to {per_rater - spare} or "
            f"{per_rater - spare + showings}."
        )
    if prompts < (fewest := max(dealing.rotations, 2)):
        yield (
            f"It needs at least {fewest} prompts that every source has answered, and better "
            f"dozens, but there are {prompts}. Add some with `empathykit items` and `generate`."
        )


def uncollected(settings: Settings, contents: Contents) -> Iterator[str]:
    """What the plan will ask of the ratings, and the study is not set to collect.

    The lists do not depend on it, and an import may yet bring a column, so it is no refusal.
    """
    plan, rubric = settings.plan, settings.rubric
    if plan.columns:
        known = [name for _, name in known_columns(contents)]
        known += [*_IN_EVERY_TABLE, *(scale.name for scale in scales_of(settings) if scale.scored)]
        for column in plan.columns:
            if fold(column) not in map(fold, known):
                yield (
                    f"{PLAN} needs '{column}', which is neither a questionnaire's score nor a "
                    f"column of the prompts. If it describes people, ask it in {QUESTIONNAIRE} or "
                    "in your own survey before you recruit."
                )
    if (margin := plan.equivalence) and margin.unit == "log odds":
        labelled = [fold(each.name) for each in rubric.dimensions if not each.slider]
        if not labelled or not set(map(fold, margin.dimensions or ())).issubset(labelled):
            yield (
                f"The margin in {PLAN} is in log odds, which a slider or a total does not have, so "
                'equivalence could not be tested. Give it with unit = "points".'
            )


def too_few_people(dealing: Counterbalance, blocks: int) -> Iterator[str]:
    if blocks * dealing.rotations < 2:
        yield (
            "Each arm has one participant, so an effect could not be told from that person's own "
            "way of rating. Use more prompts, raise `overlap` or lower `responses_per_rater`; "
            "`empathykit power --find raters` says how many people you need."
        )
