from collections import Counter

import pytest
from evaluation.visitors import CONDITIONS, Visitor, add_source, change, declare, running

from empathykit.study.store import Store


def lists_of(study, source="late"):
    return [each for each in Store(study.path).lists.read() if each.source == source]


def places(study, source):
    items = {r.id: r.item for r in Store(study.path).load().every_response}
    return Counter((items[r], c) for each in lists_of(study, source) for r, c in each.shown)


@pytest.mark.parametrize("failing", [1, 7, 12])
@pytest.mark.parametrize("design", ["", f'[conditions]\nvary = "within"\n{CONDITIONS}', CONDITIONS])
def test_responses_that_came_late_get_the_places_that_other_arms_gave(fresh, design, failing):
    declare(fresh, design).assign()
    add_source(fresh, "late", failing=failing)
    fresh.assign()
    short = len(lists_of(fresh))
    add_source(fresh, "late")
    assert fresh.status().next.startswith("empathykit assign")

    result = fresh.assign()
    added = lists_of(fresh)[short:]
    assert result.new == len(added) > 0
    assert not places(fresh, "human") - places(fresh, "late")
    assert {len(set(each.responses)) for each in added} == {10}
    if design == CONDITIONS:
        assert {len(set(each.conditions)) for each in added} == {1}
    assert "lack" not in str(result)
    assert fresh.assign().new == 0
    assert fresh.status().next.startswith("empathykit serve")


def test_a_list_that_catches_up_is_not_copied_to_a_later_source(assigned):
    add_source(assigned, "late", failing=3)
    assigned.assign()
    add_source(assigned, "late")
    assigned.assign()
    add_source(assigned, "later")
    assert assigned.assign().lists["later"] == 2


def test_whoever_finished_a_short_list_is_complete_and_is_not_replaced(assigned):
    change(assigned, "design", exclusions__incomplete=True, exclusions__faster_than=0)
    add_source(assigned, "late", failing=7)
    assigned.assign()
    with running(assigned) as site:
        for number in range(1, 8):
            Visitor(site, number).start().rate()
        Visitor(site, 8).start().rate(screens=3)
    people = assigned.table("participants")
    assert "late" in set(people[people["left_out"].isna()]["sources"])
    assert list(people["left_out"].dropna()) == ["rated fewer than 10 responses"]
    assert assigned.assign().new == 0
