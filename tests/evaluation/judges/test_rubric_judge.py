import re

import pytest
from batch_provider import BatchProvider
from evaluation.visitors import change
from fakes import completion
from released.stored import copy
from rubric_studies import ITEMS, QUESTIONS, SCALES, SOURCES, conversation_study, stored

from empathykit import EmpathyKitError, Study
from empathykit.study.store import Store

EXAMPLES = '''
[[examples]]
item = "TALK-1"
source = "human"
ratings = { warmth = 0, felt_heard = "Fully", advice = 1, not_asked = 9 }

[[examples]]
conversation = """
User: i lost key 1
Assistant: Which one? <10>
User: My only one.
Assistant: That is hard!
"""
ratings = { warmth = "much", felt_heard = 1, advice = "Little" }

[[examples]]
utterance = "I am tired."
reply = "Sleep."
ratings = { warmth = 1, felt_heard = 2, advice = 1 }

[[examples]]
item = "talk-6"
source = "human"
ratings = { warmth = 1, felt_heard = 2, advice = 1 }
'''


@pytest.fixture
def study(rubric_study):
    return rubric_study


def label(item, source, name):
    return SCALES[name][(ITEMS.index(item) + SOURCES.index(source)) % len(SCALES[name])]


def by_the_words(request):
    text = request["messages"][-1]["content"]
    item, source = map(int, re.search(r"<(\d)(\d)>", text).groups())
    name = next(name for name, question in QUESTIONS.items() if question in text)
    return completion(label(ITEMS[item], SOURCES[source], name))


def ratings_of(items):
    return sorted((i, s, n, label(i, s, n)) for i in items for s in SOURCES for n in SCALES)


def configure(study, server, settings="", examples=EXAMPLES):
    server.answer = by_the_words
    server.requests.clear()
    (study.path / "prompts/examples/experts.toml").write_text(examples)
    judge = f'[[judges]]\nname = "j"\nbase_url = "{server.url}"\n{settings}'
    (study.path / "evaluation/judges.toml").write_text(judge)


def prompts(server):
    return ["\n".join(m["content"] for m in request["messages"]) for request in server.requests]


def test_each_dimension_is_asked_once_on_its_own_scale_and_blind(study, server):
    configure(study, server, "order_check = 2")
    study.judge(limit=2)
    assert (study.status().evaluators[-1].done, study.status().evaluators[-1].missing) == (12, 24)
    assert study.status().next.startswith("empathykit judge")
    assert [(run.new, run.reused) for run in study.judge() + study.judge()] == [(24, 18), (0, 42)]
    assert stored(study, "llm") == ratings_of(ITEMS)
    assert study.status().next.startswith("empathykit report")
    for prompt in prompts(server):
        assert 'Seeker: "My only one."' in prompt and "zeta-model" not in prompt
        assert "<b>counts</b>" in prompt and "Warmth. Look for" in prompt
        assert prompt.count("\nSupporter: ") == 2


def test_status_counts_the_cost_of_failures_that_were_retried(study, server):
    configure(study, server, "input_price = 10000\noutput_price = 0")  # 0.30 a call

    def unsure_of_advice(request):
        is_advice = QUESTIONS["advice"] in request["messages"][-1]["content"]
        return completion("Hard to say") if is_advice else by_the_words(request)

    server.answer = unsure_of_advice
    study.judge(limit=1)
    server.answer = by_the_words
    study.judge(limit=1)
    assert "cost 2.40" in study.status().evaluators[-1].note  # 4 ratings, 2 failures, 2 retries


@pytest.mark.parametrize("template", ["rubric", "rubric-short"])
def test_framework_and_examples_come_in_order_and_can_each_be_left_out(study, server, template):
    def parts(settings):
        configure(study, server, f'template = "{template}"\n{settings}')
        study.judge()
        asked = [p for p in prompts(server) if "<20>" in p]
        prompt = next(p for p in asked if QUESTIONS["warmth"] in p.rpartition("<20>")[2])
        return re.findall("kind</i>|Sleep|<20>", prompt)

    assert parts('examples = "experts"') == ["kind</i>", "Sleep", "<20>"]
    assert parts('examples = "experts"\nframework = false') == ["Sleep", "<20>"]
    assert parts("") == ["kind</i>", "<20>"]
    assert parts("framework = false") == ["<20>"]
    assert len(Store(study.path).recipes.read()) == 4


def test_a_judge_never_rates_the_prompts_of_its_three_examples(study, server):
    configure(study, server, 'examples = "experts"')
    (run,) = study.judge()
    assert "prompts that are its examples: 2." in str(run)
    assert stored(study, "llm") == ratings_of(ITEMS[2:])
    assert Store(study.path).load().example_items == {"talk-1", "talk-2"}
    assert study.status().evaluators[-1].missing == 0
    first = prompts(server)[0].split("Example ")[1]
    assert "<00>" in first
    assert re.findall(r"\? (\w+)\n", first) == ["None", "Fully", "Some"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TALK-1", "talk-11", "item 'talk-11', which is not in the study. Did you mean"),
        ('source = "human"', "", "could be from human, zeta-model. Add its `source`"),
        ("warmth = 0", "warmth = 3", "example 1 is not a label of the scale of warmth"),
        ("felt_heard = 1, ", "", "example 2 has no rating for felt_heard"),
        ("User: i", "Ann: i", "example 2: 'Ann: i lost key 1' does not say who speaks"),
        ('reply = "Sleep."', "", "entry 3 of 'examples': give one of these"),
    ],
)
def test_faulty_examples_stop_the_judge_before_any_call(study, server, old, new, message):
    configure(study, server, 'examples = "experts"', EXAMPLES.replace(old, new, 1))
    with pytest.raises(EmpathyKitError, match=message):
        study.judge()
    assert not server.requests


def test_conversations_need_no_rubric_but_a_template_that_shows_them(tmp_path, server, capsys):
    study = conversation_study(tmp_path / "study", rubric=None)
    (study.path / "prompts/judge/rubric.toml").unlink()  # as in a study made before it
    configure(study, server, 'template = "rating"')
    with pytest.raises(EmpathyKitError, match=r"whole conversations, and .*rating.toml shows a"):
        study.judge()
    configure(study, server)
    server.answer = lambda _: completion("Okay")
    study.judge()
    assert "still speaks of a single reply" in capsys.readouterr().err
    assert study.table("ratings")["rating"].tolist() == [2] * 12
    assert all("An empathetic reply" in p and "My only one." in p for p in prompts(server))
    assert study.status().next.startswith("empathykit report")
    with pytest.raises(
        EmpathyKitError, match=r"^This study rates whole conversations.*items --from"
    ):
        study.generate("m", base_url=server.url)


def test_status_asks_for_the_judge_again_once_none_of_its_ratings_counts(study, server):
    configure(study, server)
    change(study, "design", scale__dimensions=["warmth"])
    study.judge()
    change(study, "design", scale__dimensions=["advice"])
    assert study.status().next.startswith("empathykit judge")


def edit(study, old, new, rubric="three"):
    path = study.path / f"prompts/rubrics/{rubric}.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "calls"),
    [
        ("<i>kind</i>", "gentle", 8),
        (QUESTIONS["advice"], f"{QUESTIONS['advice']} Count it.", 8),
        ('["Little", "Some"]', '["Little", "Some", "Plenty"]', 8),
        ("<b>counts</b>", "matters", 24),  # the description is part of every dimension
    ],
)
def test_editing_a_dimension_pays_again_for_that_one_alone(study, server, old, new, calls):
    configure(study, server, 'examples = "experts"\ninput_price = 10000\noutput_price = 0')
    study.judge()
    edit(study, old, new)
    server.requests.clear()
    assert study.judge(dry_run=True)[0].estimate.calls == calls
    study.judge()
    study.judge()
    assert len(server.requests) == calls
    assert stored(study, "llm") == ratings_of(ITEMS[2:])
    note = study.status().evaluators[-1].note
    assert f"cost {calls * 0.3:.2f}; {calls} of other versions are kept" in note


def test_an_unedited_dimension_keeps_its_prompt_for_new_responses(study, server):
    configure(study, server)
    study.judge(limit=1)
    edit(study, "<i>kind</i>", "gentle")
    study.judge(limit=2)
    edit(study, "gentle", "soft")
    server.requests.clear()
    assert "The prompts of felt_heard, advice stay as they were" in str(study.judge(limit=3)[0])
    assert len(server.requests) == 6 + 2 + 2
    for prompt in prompts(server):
        assert ("soft words" if QUESTIONS["warmth"] in prompt else "<i>kind</i> words") in prompt

    edit(study, "soft", "<i>kind</i>")  # the first version lacks only warmth on two prompts
    assert study.judge(limit=3)[0].new == 4
    assert len(set(stored(study, "llm")) & set(ratings_of(ITEMS))) == 18
    configure(study, server, "temperature = 0.5")
    assert study.judge(limit=3)[0].new == 18


def test_an_edit_does_not_pay_again_for_calls_that_wait_in_a_batch(study, server):
    configure(study, server)
    provider = server.answer = BatchProvider()
    provider.reply = by_the_words
    study.judge(batch=True)
    edit(study, "<i>kind</i>", "gentle")
    assert study.judge(dry_run=True)[0].estimate.calls == 12
    provider.finish()
    study.judge()
    assert study.judge()[0].new == 12
    assert stored(study, "llm") == ratings_of(ITEMS)


def test_a_study_that_the_release_stored_pays_only_for_the_edited_dimension(server, tmp_path):
    study = Study(copy("conversations", tmp_path, server.url))
    edit(study, "kind words", "gentle words", "two")
    (run,) = study.judge(dry_run=True)
    assert (run.estimate.calls, run.reused) == (14, 14)
