import shutil
from collections import Counter

import pytest
from evaluation.visitors import SOURCES, Visitor, add_source, change, running
from fakes import completion
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit import EmpathyKitError, Study
from empathykit.evaluation.assignment.blocks import balanced_blocks
from empathykit.study.records import RatingList
from empathykit.study.store import Store
from empathykit.study.views.lists import choice_values, tasks_of


def lists_of(study):
    return Store(study.path).lists.read()


@settings(max_examples=60)
@given(
    emotions=st.lists(st.integers(0, 11), min_size=1, max_size=90),
    size=st.integers(1, 12),
    overlaps=st.tuples(*[st.sampled_from([0, 0.1, 0.25, 1, 1.5])] * 2),
    later=st.integers(0, 20),
)
def test_blocks_are_whole_balanced_and_cover_every_dialogue(emotions, size, overlaps, later):
    every = {f"d{at}": ("+-0"[emotion % 3], f"e{emotion}") for at, emotion in enumerate(emotions)}
    first = dict(list(every.items())[: max(size, len(every) - later)])
    dealt = Counter()
    for strata, overlap in zip((first, every), sorted(overlaps), strict=True):
        blocks = balanced_blocks(strata, dealt, size, overlap, "seed")
        assert all(len(set(block)) == len(block) == min(size, len(strata)) for block in blocks)
        for part in (0, 1):
            tallies = [Counter(strata[item][part] for item in block) for block in blocks]
            for kind in set().union(*tallies):
                assert max(t[kind] for t in tallies) - min(t[kind] for t in tallies) <= 1
        if not dealt:
            places = Counter(item for block in blocks for item in block)
            assert max(places.values()) - min(places.values()) <= 1
            assert places.total() < round(len(strata) * (1 + overlap)) + size
        dealt.update(item for block in blocks for item in block)
        assert dealt.keys() == strata.keys()
        assert dealt.total() >= round(len(strata) * (1 + overlap))
        assert balanced_blocks(strata, dealt, size, overlap, "again") == []


def test_the_reference_design_has_ten_emotions_in_a_list_and_overlap_in_every_emotion():
    strata = {f"d{at}": ("+" if at % 32 < 14 else "-", f"e{at % 32}") for at in range(2000)}
    blocks = balanced_blocks(strata, Counter(), 10, 0.25, "1")
    assert len(blocks) == 250
    assert {len({strata[item] for item in block}) for block in blocks} == {10}
    assert {sum(strata[item][0] == "+" for item in block) for block in blocks} == {4, 5}
    places = Counter(item for block in blocks for item in block)
    twice = Counter(strata[item] for item, count in places.items() if count == 2)
    assert (twice.total(), len(twice), set(twice.values())) == (500, 32, {15, 16})


@given(st.integers(1, 12), st.integers(0, 5), st.text(max_size=5))
def test_an_order_has_every_task_once_and_never_opens_with_a_check(size, checks, participant):
    responses = tuple(map(str, range(size)))
    own = {"source": "s", "block": "b", "dialogues": (), "batch": "b"}
    each = RatingList(id="L", responses=responses, checks=(1,) * checks, **own)
    tasks = tasks_of(each, participant)
    assert tasks[0].response
    assert len({task.code for task in tasks}) == size + checks
    assert set(tasks) == set(tasks_of(each))


@given(st.lists(st.sampled_from(["-1", "0", "1", "2", "3", "Low", "High"]), unique=True))
def test_a_packs_number_never_spells_another_label(labels):
    values = dict(zip(map(str, choice_values(labels)), labels, strict=True))
    assert len(values) == len(labels)
    assert all(values.get(label, label) == label for label in labels)


def test_assign_prints_the_people_and_cost_and_gives_every_arm_the_same_dialogues(fresh, run):
    assert fresh.assign(dry_run=True).new == 6
    assert lists_of(fresh) == []
    assert fresh.status().next.startswith("empathykit assign")
    printed = run("assign", "--study", fresh.path).stdout
    for part in ("Participants needed: 6", "GBP 12.00", "25%", "power for the self-favoring"):
        assert part in printed
    assert fresh.status().next.startswith("empathykit serve")
    lists, responses = lists_of(fresh), Store(fresh.path).load().every_response
    about = {response.id: response for response in responses}
    for each in lists:
        assert [(about[r].item, about[r].source) for r in each.responses] == [
            (item, each.source) for item in each.dialogues
        ]
        assert len(each.responses) == 10
        assert len(set(each.checks)) == 2
        assert tasks_of(each, "one") != tasks_of(each, "another")
    assert Counter(each.dialogues for each in lists).most_common()[-1][1] == len(SOURCES)


def test_the_seed_decides_the_lists(fresh, tmp_path):
    same, other = (Study(shutil.copytree(fresh.path, tmp_path / name)) for name in "ab")
    change(other, "design", seed=2)
    made = []
    for study in (fresh, same, other):
        study.assign()
        made.append([(each.id, each.dialogues) for each in lists_of(study)])
    assert made[0] == made[1]
    assert {dialogues for _, dialogues in made[0]}.isdisjoint(d for _, d in made[2])


def test_a_later_model_or_more_overlap_adds_lists_and_disturbs_none(assigned):
    path = Store(assigned.path).lists.path
    before = path.read_bytes()
    assert assigned.assign().new == 0
    add_source(assigned, "tried", most=2)
    add_source(assigned, "late")
    result = assigned.assign()
    assert (result.new, result.lists["late"]) == (2, 2)
    assert "no lists yet for tried" in str(result)
    lists = lists_of(assigned)
    assert [each.dialogues for each in lists[6:]] == [each.dialogues for each in lists[:6:3]]
    change(assigned, "design", crowd__overlap=1)
    result = assigned.assign()
    assert (result.new, result.overlap) == (8, 1)
    assert path.read_bytes().startswith(before)


def test_a_prompt_that_one_source_failed_on_is_in_no_arm(fresh):
    add_source(fresh, "shy", failing=1)
    result = fresh.assign()
    assert result.dialogues == 15
    assert "1 prompts are in no list" in str(result)
    assert {len(each.responses) for each in lists_of(fresh)} == {10}


def test_a_later_model_that_failed_on_a_dialogue_gets_a_shorter_list(assigned):
    add_source(assigned, "late", failing=1)
    result = assigned.assign()
    assert result.lists["late"] == 2
    assert "the lists of late lack 1 of the dialogues" in str(result)


def test_a_new_version_of_a_source_needs_new_lists_and_its_pack_keeps_the_old(study, server):
    with pytest.raises(EmpathyKitError, match="Run `empathykit assign`"):
        study.pack("mturk")
    models = study.path / "generation/models.toml"
    server.answer = lambda request: completion("Oh.")
    models.write_text(f'[[models]]\nname = "m"\nbase_url = "{server.url}"\n')
    study.generate(limit=2)
    with pytest.raises(EmpathyKitError, match="Only 2 prompts have a response from every source"):
        study.assign()
    study.generate(limit=10)
    study.assign()
    old = next(each for each in lists_of(study) if each.source == "m")
    models.write_text(models.read_text() + "temperature = 0.5")
    server.answer = lambda request: completion("Ah.")
    study.generate(limit=10)
    with pytest.raises(EmpathyKitError, match="'m' was generated again"):
        study.pack("mturk")
    assert study.assign().lists == {"human": 2, "m": 2}

    table = study.path / "data/back.csv"
    table.write_text(f"rater,code,rating\np1,{tasks_of(old)[0].code},Good\n")
    study.import_ratings(table)
    assert Store(study.path).load().ratings[0].response == tasks_of(old)[0].response


def test_assigning_again_repeats_the_list_of_someone_left_out(assigned):
    with running(assigned) as site:
        Visitor(site, 1).start().rate(attentive=False)
        Visitor(site, 2).start().rate()
    spoiled = Store(assigned.path).load().ratings[0]
    result = assigned.assign()
    assert (result.new, result.participants) == (1, 5)
    assert spoiled.response in lists_of(assigned)[-1].responses
    assert assigned.assign().new == 0


def test_a_study_from_before_the_site_gets_its_texts_and_can_be_served(repository, tmp_path):
    study = Study(shutil.copytree(repository / "tests/stored/format-1", tmp_path / "old"))
    assert "study/site.toml" in str(study.assign())
    assert study.pack("label-studio").lists == sum(study.assign().lists.values())
    with running(study, preview=True) as site:
        assert Visitor(site, 1).start().rate().title == "Thank you"


def test_changed_settings_are_said_to_be_too_late_and_a_later_arm_matches_the_others(assigned):
    change(assigned, "design", crowd__overlap=0, crowd__attention_checks=1)
    add_source(assigned, "later")
    assert "made with attention_checks = 2, overlap = 0.25 stay" in str(assigned.assign())
    assert {len(each.checks) for each in lists_of(assigned)} == {2}
    (assigned.path / "data/lists.jsonl").unlink()
    assert "stay as they are" not in str(assigned.assign())
    assert {len(each.checks) for each in lists_of(assigned)} == {1}


def test_a_list_that_two_people_spoiled_is_repeated_once(assigned):
    change(assigned, "site", free_after_minutes=1e-9)
    with running(assigned) as site:
        late = Visitor(site, 0).start()
        for number in range(1, 7):
            Visitor(site, number).start().rate(attentive=False)
        assert late.rate(attentive=False).title == "Thank you"
    first, again = assigned.assign(), assigned.assign()
    assert (first.new, first.participants, again.new, again.participants) == (6, 6, 0, 6)
