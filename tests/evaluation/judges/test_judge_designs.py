"""Judges under conditions, and on sliders."""

import pytest
from evaluation.visitors import BY_A_PERSON, BY_AN_AI, CONDITIONS, declare
from fakes import completion

from empathykit import EmpathyKitError
from empathykit.evaluation.judges import sliders
from empathykit.llm.base import Reply
from empathykit.llm.labels import read_verdict

SLIDER = '[scale]\nslider = [0, 10]\nstep = 0.1\nlabels = ["Cold", "Mild", "Warm"]\n'
TENTHS = {"ends": [0, 10], "low": 0, "high": 10, "step": 0.1}


def asked(request):
    return request["messages"][-1]["content"]


def by_the_label(request):
    return completion("Bad" if BY_AN_AI in asked(request) else "Good")


def test_a_judge_rates_each_response_under_each_label_only_if_it_is_told_to(
    study, server, configure
):
    server.answer = by_the_label
    declare(study, CONDITIONS + "control = {}")
    configure("", "judges")
    assert "set `conditions = true`" in str(study.judge(limit=2)[0])
    blind = [request["messages"] for request in server.requests]
    assert "wrote this" not in str(blind)

    configure("conditions = true", "judges")
    server.requests.clear()
    study.judge(limit=2)
    table = study.table("ratings")
    assert table.groupby("condition")["rating"].agg(list).to_dict() == {
        "control": [3, 3],
        "label-ai": [1, 1],
        "label-human": [3, 3],
    }
    assert sum(request["messages"] in blind for request in server.requests) == 2
    assert "label-" not in str(server.requests)
    assert study.status().evaluators[-1].missing == 62 * 3

    declare(study, CONDITIONS.replace(BY_A_PERSON, "A nurse wrote this.") + "control = {}")
    assert [(run.new, run.reused) for run in study.judge(limit=2)] == [(2, 4)]


def test_a_template_can_place_the_label_itself(study, server, configure):
    server.answer = by_the_label
    template = 'user = "({{ condition }}) {{ reply }} {{ question }}"'
    (study.path / "prompts/judge/own.toml").write_text(template)
    configure('conditions = true\ntemplate = "own"', "judges")
    declare(study, CONDITIONS).judge(limit=1)
    prompt = next(text for text in map(asked, server.requests) if BY_AN_AI in text)
    assert prompt.startswith(f"({BY_AN_AI})") and prompt.count(BY_AN_AI) == 1


def test_a_judge_rates_on_a_slider_and_the_median_of_its_repeats_counts(study, server, configure):
    answers = iter(['{"label": 0.0}', "Rating: 7.30", "10/10"])
    server.answer = lambda _: completion(next(answers))
    examples = '[[examples]]\nutterance = "I am tired."\nreply = "Sleep."\nrating = 2.5'
    (study.path / "prompts/examples/own.toml").write_text(examples)
    configure('repeats = 3\nexamples = "own"', "judges")
    (run,) = declare(study, SLIDER).judge(limit=1)
    assert "two repeats differ by 6.67 points" in str(run)
    assert study.table("ratings")["rating"].tolist() == [7.3]
    request = server.requests[0]
    assert "0 means Cold, 5 means Mild, 10 means Warm." in asked(request)
    assert asked(request).endswith("any number from 0 to 10 in steps of 0.1.")
    assert "Rating: 2.5" in request["messages"][0]["content"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("0", 0), ("10.0", 10), ("7.3 out of 10", 7.3), ('{"rating": "7.30"}', 7.3)],
        *[(text, None) for text in ("7.35", "11", "-3", "7/100", "7,3", "6 or 7", "6-7", "Warm")],
    ],
)
def test_only_one_number_that_is_on_the_slider_is_a_rating(text, value):
    choice, _ = read_verdict(text, sliders.points(TENTHS))
    assert (None if choice is None else sliders.value_of(TENTHS, Reply(choice=choice))) == value


def test_a_local_judge_is_asked_for_a_digit_and_its_mean_is_put_on_the_slider(study):
    (study.path / "evaluation/judges.toml").write_text('[[judges]]\nname = "x/y"\nlocal = true')
    (run,) = declare(study, SLIDER).judge(dry_run=True)
    assert "1 means Cold, 2 means Mild, 3 means Warm. Answer with only one of: 1, 2, 3." in str(run)
    digits = TENTHS | {"low": 1, "high": 3, "step": 1, "weighted": True}
    assert sliders.value_of(digits, Reply(choice=2, probabilities=(0.1, 0.2, 0.7))) == 8


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        ("", "conditions = true", "but the study has none"),
        (SLIDER, "order_check = 5", "a slider has no labels to reverse"),
        (SLIDER, 'examples = "starter"', "example 1, '.*', is not on a slider from 0 to 10"),
        (SLIDER.replace("0.1", "0.001"), "", "up to 1,000 steps"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(
    study, server, configure, design, settings, message
):
    configure(settings, "judges")
    with pytest.raises(EmpathyKitError, match=message):
        declare(study, design).judge()
    assert not server.requests
