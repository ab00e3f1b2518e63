from collections import Counter
from itertools import combinations

import pytest
from evaluation.visitors import SOURCES, add_source, declare
from hypothesis import given, settings
from hypothesis import strategies as st
from pair_studies import choose, pair_study

from empathykit import EmpathyKitError
from empathykit.evaluation.assignment.blocks import balanced_blocks
from empathykit.evaluation.assignment.pairing import Pairing, PairScreen
from empathykit.evaluation.simulate import store_simulated_crowd
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.views.lists import standing

HUMAN, ZETA, OMEGA = SOURCES


def worst_lead(screens, name):
    """The most by which one order of anything that `name` names outnumbers the other."""
    counts = Counter(map(name, screens))
    return max(counts[name(each)] - counts[name(each.swapped)] for each in screens)


def sources(screen):
    return screen.first, screen.second


def lists_of(study):
    store = Store(study.path)
    contents = store.load()
    by_id = {response.id: response for response in contents.every_response}
    return [
        [PairScreen(by_id[a].item, by_id[a].source, by_id[b].source) for a, b in each.pairs]
        for each in standing(store.lists.read(), contents)
    ]


@settings(max_examples=40)
@given(st.integers(2, 5), st.booleans(), st.integers(2, 25), st.integers(1, 12), st.floats(0, 3))
def test_every_pair_is_dealt_and_the_sides_are_even(count, is_all, prompts, size, overlap):
    names = ["human", *"abcd"][:count]
    pairs = [pair for pair in combinations(names, 2) if is_all or "human" in pair]
    strata = {f"item {at}": ("", "") for at in range(prompts)}
    blocks = balanced_blocks(strata, Counter(), size, overlap, "seed")
    pairing = Pairing(tuple(names), pairs=tuple(pairs))
    lists = pairing.deal({str(at): block for at, block in enumerate(blocks)}).values()
    for screens in lists:
        assert len({screen.item for screen in screens}) == len(screens)
        assert worst_lead(screens, sources) <= 1
        assert abs(sum((s.first == "human") - (s.second == "human") for s in screens)) <= 1
    every = [screen for screens in lists for screen in screens]
    assert len({(s.item, *sorted(sources(s))) for s in every}) == prompts * len(pairs)
    assert worst_lead(every, sources) <= 1
    assert worst_lead(every, tuple) <= 1


def test_assign_says_what_it_dealt_and_adds_nothing_the_second_time(empty_study):
    study = pair_study(empty_study, "[pairs]\n[crowd]\nresponses_per_rater = 4\noverlap = 0.5")
    made = study.assign()
    assert (made.participants, made.overlap) == (12, 0.5)
    assert f"human against {ZETA}, human against {OMEGA}" in str(made)
    assert study.assign().new == 0
    status = study.status()
    assert (status.evaluators[0].missing, status.next.split()[1]) == (32, "serve")
    assert "Choices" in str(status)


def test_more_overlap_later_turns_most_pairs_round(empty_study):
    design = "[pairs]\n[crowd]\noverlap = {}"
    pair_study(empty_study, design.format(0), count=60).assign()
    declare(empty_study, design.format(1)).assign()
    lists = lists_of(empty_study)
    shown = Counter(screen for screens in lists for screen in screens)
    assert shown.total() == 240
    assert sum(count == 1 for count in shown.values()) >= 0.7 * 240
    assert max(worst_lead(screens, sources) for screens in lists) == 1


def test_a_source_joins_the_pairs_until_someone_has_chosen(empty_study):
    study = pair_study(empty_study)
    study.assign()
    add_source(study, "late")
    assert "replace the earlier ones" in str(study.assign())
    met = {name for screens in lists_of(study) for s in screens for name in sources(s)}
    assert met == {*SOURCES, "late"}
    choose(study, ("p", 0, HUMAN, ZETA, "first"))
    add_source(study, "too-late")
    assert "no list has too-late" in str(study.assign())
    with pytest.raises(EmpathyKitError, match=r'pairs.compare = "human"'):
        declare(study, "[pairs]\ncompare = 'all'").assign()


def test_a_design_without_a_pair_is_refused(empty_study):
    study = pair_study(empty_study, "[pairs]\n[sources]\nretired = ['human']")
    with pytest.raises(EmpathyKitError, match=r'nothing to set against .* compare = "all"'):
        study.assign()


def test_a_simulated_crowd_prefers_the_better_source_on_either_side(empty_study):
    study = pair_study(empty_study, "[pairs]\nties = false")
    store_simulated_crowd(Settings.load(study.path), Store(study.path), {ZETA: 3}, 6, seed=0)
    table = study.table("comparisons")
    assert len(table) == 16 * 2 * 6
    assert table["simulated"].all()
    for side in ("first", "second"):
        assert table.loc[table[side] == ZETA, "choice"].eq(side).mean() > 0.8
