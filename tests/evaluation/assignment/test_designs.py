from collections import Counter
from itertools import product

import pytest
from evaluation.visitors import SOURCES, add_source
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.study.records import Rating, Submission
from empathykit.study.settings import DESIGN, PLAN, Settings
from empathykit.study.store import Store
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import participant_flow
from empathykit.study.views.lists import require_standing

WITHIN = "[sources]\nvary = 'within'\n"
LABELS = """
[conditions.levels]
person = { text = "By a person.", claims = "human" }
ai = { text = "By an AI.", claims = "llm" }
"""
LABELS_WITHIN = "[conditions]\nvary = 'within'" + LABELS


def declare(study, design):
    (study.path / DESIGN).write_text(design)


def on_offer(study):
    store = Store(study.path)
    return require_standing(store.lists.read(), store.load(), Settings.load(study.path).rubric)


def finish(study, lists):
    """Stores what one person for each list would give."""
    store = Store(study.path)
    responses = {response.id: response for response in store.load().every_response}
    for each in lists:
        common = {"rater": f"p{each.id}", "batch": "test"}
        ratings = [
            Rating(
                **{"id": each.id + name, "item": responses[name].item, "response": name},
                **{"source": responses[name].source, "rater_kind": "human", **common},
                **{"scale": ("Bad", "Okay", "Good"), "rating": at % 3 + 1, "condition": condition},
            )
            for at, (name, condition) in enumerate(each.shown)
        ]
        given = {rating.topic: rating.rating for rating in ratings}
        store.ratings.append(ratings)
        work = Submission(id=each.id, platform="table", status="submitted", given=given, **common)
        store.submissions.append([work])


@settings(max_examples=150)
@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 2), st.booleans(), st.integers(1, 14))
def test_a_block_has_each_cell_once_and_each_list_is_even(sources, levels, how, within, size):
    names = tuple("abcdef"[:sources]), tuple("uvwxyz"[:levels])
    dealing, prompts = Counterbalance(*names, how > 0, within, how == 2), list(range(size))
    lists = [list(dealing.screens(arm, prompts)) for arm in dealing.arms]
    assert sorted(screen for each in lists for screen in each) == list(product(prompts, *names))
    assert len({arm.name for arm in dealing.arms}) == len(lists)
    for each in lists:
        assert Counter(s.item for s in each) == dict.fromkeys(prompts, sources if how == 2 else 1)
        assert len({screen[:2] for screen in each}) == len(each)
        seen = [sources if how else 1, levels if within else 1]
        for part, count in zip([(1, 2), (2, 3), (1, 3)], [*seen, seen[0] * seen[1]], strict=True):
            tally = Counter(screen[slice(*part)] for screen in each)
            assert len(tally) == min(count, len(each))
            assert max(tally.values()) - min(tally.values()) <= 1


@pytest.mark.parametrize("sources", ["", WITHIN])
@pytest.mark.parametrize("conditions", [LABELS, LABELS_WITHIN])
def test_each_mix_is_filled_when_every_list_is_finished(fresh, sources, conditions):
    declare(fresh, sources + conditions)
    made = fresh.assign()
    assert (made.new, made.participants, made.overlap, len(made.lists)) == (12, 12, 0.25, 6)
    assert "debriefed" in str(made)
    lists = on_offer(fresh)
    finish(fresh, lists[:1])
    assert fresh.assign().participants == 11
    assert "Still to recruit" in fresh.participants()
    assert len(fresh.table("unrated").drop_duplicates(["item", "source", "condition"])) == 86
    finish(fresh, lists[1:])
    again = fresh.assign()
    assert (again.new, again.participants) == (0, 0)
    table = fresh.table("ratings")
    assert set(table.groupby(["source", "condition"]).size()) == {20}
    seen = table.groupby("rater")[["source", "condition", "item"]].nunique().drop_duplicates()
    assert seen.to_numpy().tolist() == [[3 if sources else 1, 1 + (conditions != LABELS), 10]]
    assert "Kept, but" not in fresh.participants()
    assert fresh.table("unrated").empty
    assert fresh.status().evaluators[0].missing == 0


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (WITHIN + LABELS_WITHIN + "[crowd]\nresponses_per_rater = 5", "to 6, or better 12"),
        (WITHIN + "repeat_prompts = true", "responses_per_rater to 9 or 12"),
        (WITHIN + "repeat_prompts = true\n[crowd]\nresponses_per_rater = 2", "to 3, or better"),
        (WITHIN + "[exclusions]\nseveral_sources = true", "would leave everyone out"),
        (WITHIN + f"retired = {SOURCES[1:]}", "fewer than two"),
        (f"[sources]\nretired = {SOURCES}", "Every source is retired"),
        ("[sources]\nretired = ['zeta']", "'zeta', which is not a source.*zeta-model"),
        ("[conditions.levels]\nai = { text = 'AI' }", "ai is the only condition"),
        ("[conditions.levels]\na = {}\nb = {}", "a and b look the same"),
        (LABELS + "[crowd]\nresponses_per_rater = 16\noverlap = 0", "one participant"),
        (
            WITHIN + "[conditions]\nvary = 'within'\n[crowd]\nresponses_per_rater = 18\n"
            "[conditions.levels]\n" + "".join(f"{c} = {{ text = '{c}' }}\n" for c in "abcdef"),
            "at least 18 prompts .* there are 16",
        ),
    ],
)
def test_a_design_that_cannot_answer_is_refused_with_what_would(fresh, design, message):
    declare(fresh, design)
    with pytest.raises(EmpathyKitError, match=message):
        fresh.assign()
    assert not Store(fresh.path).lists.read()


def test_a_new_design_replaces_the_lists_until_someone_rates(assigned):
    first = on_offer(assigned)
    for design, count in (LABELS, 12), ("", 6), (LABELS, 12), (WITHIN, 6), ("", 6):
        declare(assigned, design)
        with pytest.raises(EmpathyKitError, match="made under another design"):
            on_offer(assigned)
        assert assigned.status().next.startswith("empathykit assign")
        assert "replace the earlier ones" in str(assigned.assign())
        assert len(on_offer(assigned)) == count
    assert [each.id for each in on_offer(assigned)] == [each.id for each in first]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("", WITHIN, 'with sources.vary = "between"'),
        ("", LABELS, "with no conditions.levels.person"),
        (LABELS, LABELS.replace("an AI", "a bot"), 'ai.text = "By an AI."'),
        (LABELS_WITHIN, LABELS, 'conditions.vary = "within"'),
    ],
)
def test_the_design_is_fixed_once_someone_has_rated(fresh, before, after, message):
    declare(fresh, before)
    fresh.assign()
    finish(fresh, on_offer(fresh)[:1])
    declare(fresh, after)
    for stage in fresh.assign, lambda: on_offer(fresh), lambda: fresh.table("ratings"):
        with pytest.raises(EmpathyKitError, match=message):
            stage()
    declare(fresh, before)
    assert fresh.assign().new == 0


def test_a_later_source_joins_shared_lists_only_before_anyone_rates(fresh):
    declare(fresh, WITHIN)
    fresh.assign()
    add_source(fresh, "late")
    assert fresh.assign().participants == len(on_offer(fresh)) == 8
    finish(fresh, on_offer(fresh)[:1])
    add_source(fresh, "too-late")
    result = fresh.assign()
    assert result.new == 0
    assert "no list has too-late" in str(result)
    assert fresh.status().next.startswith("empathykit serve")


@pytest.mark.parametrize(
    ("design", "plan", "warning"),
    [
        ("", "moderators = ['teq', 'valence']", "needs 'teq'"),
        ("[scale]\nslider = [0, 9]", "equivalence = {margin = 1, unit = 'log odds'}", "log odds"),
        ("[conditions.levels]\nai = { text = 'By an AI.' }\nnone = {}", "", "without `claims`"),
        ("[conditions.levels]\na = { text = 'Sent at night.' }\nb = {}", "", None),
        ("", "covariates = ['words']\nequivalence = {margin = 1, unit = 'log odds'}", None),
    ],
)
def test_a_design_that_lacks_what_it_will_need_gets_a_warning(fresh, design, plan, warning):
    declare(fresh, design)
    (fresh.path / PLAN).write_text(plan)
    warnings = [note for note in fresh.assign(dry_run=True).notes if note.startswith("Warning")]
    assert [warning in each for each in warnings] == ([True] if warning else [])


@pytest.mark.parametrize(("design", "new"), [("[sources]\n", 0), (WITHIN, 2)])
def test_a_retired_source_gets_no_more_work_and_comes_back_whole(fresh, design, new):
    rules = "[exclusions]\nincomplete = true"
    declare(fresh, design + rules)
    fresh.assign()
    finish(fresh, on_offer(fresh)[:3])
    before = fresh.table("ratings")
    declare(fresh, design + "retired = ['Zeta-Model']\n" + rules)
    assert fresh.status().next.split()[1] == ("assign" if new else "serve")
    result = fresh.assign()
    assert (result.new, result.participants) == (new, 2)
    assert fresh.assign().new == 0
    kept = before[before["source"] != "zeta-model"].reset_index(drop=True)
    assert fresh.table("ratings").equals(kept)
    people = People(Settings.load(fresh.path), Store(fresh.path).load())
    assert len(people.ratings) == 3  # they are all still to be paid
    assert [step.ratings for step in participant_flow(people)] == [30, 10, 20]
    assert "retired" in str(fresh.status())
    declare(fresh, design + rules)
    assert fresh.table("ratings").equals(before)
    assert fresh.assign().participants == 3
