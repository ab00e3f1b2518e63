import json
from collections import Counter
from math import log

import pytest
from fakes import completion
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.llm.endpoint.form import read_answer
from empathykit.llm.endpoint.logprobs import label_probabilities
from empathykit.llm.labels import read_verdict

LABELS = ["Bad", "Okay", "Good"]


def logprobs(*positions):
    """A position is a token, or the likeliest with their probabilities, the written one first."""
    tops = [{at: 1} if isinstance(at, str) else at for at in positions]
    content = [
        {"token": next(iter(top))}
        | {"top_logprobs": [{"token": token, "logprob": log(p)} for token, p in top.items()]}
        for top in tops
    ]
    return {"content": content}


def scored(*positions):
    found = logprobs(*positions)
    answer = completion("".join(at["token"] for at in found["content"]))
    answer["choices"][0]["logprobs"] = found
    return answer


def test_the_label_its_expected_score_and_its_mass_are_kept(study, server, made, capsys):
    answer = scored('{"', "label", '":"', {"Good": 0.4, "Ok": 0.3, "Bad": 0.1, "Hm": 0.2}, '"}')
    server.answer = lambda request: answer
    study.judge("a", base_url=server.url, limit=2)
    schema = server.requests[1]["response_format"]["json_schema"]
    assert (schema["strict"], schema["schema"]["properties"]["label"]["enum"]) == (True, LABELS)
    assert made("ratings")[0]["probabilities"] == [0.125, 0.375, 0.5]
    row = study.table("ratings").iloc[0]
    assert (row["rating"], row["expected"], row["label_mass"]) == (3, 2.375, 0.8)
    assert "the endpoint" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        ({"logprobs"}, {"response_format"}),
        ({"response_format"}, {"logprobs"}),
        ({"logprobs", "response_format"}, set()),
    ],
)
def test_what_an_endpoint_refuses_is_left_out_after_the_trial(study, server, capsys, refused, kept):
    server.answer = lambda request: (422, {}) if refused & request.keys() else completion("Okay")
    assert study.judge("a", base_url=server.url, limit=5)[0].new == 5
    assert all(r.keys() & {"logprobs", "response_format"} == kept for r in server.requests[-5:])
    assert len(server.requests) <= 8
    assert capsys.readouterr().err.count("the endpoint refuses") == len(refused)


@pytest.mark.parametrize(
    ("positions", "labels", "choice", "result"),
    [
        ([{"Good": 0.5, " good": 0.25, "Bad": 0.25}], LABELS, 2, ((0.25, 0, 0.75), 1)),
        (['{"label', {'":"Bad': 0.6, '":"Ok': 0.2, '":': 0.2}], LABELS, 0, ((0.75, 0.25, 0), 0.8)),
        (
            [{"Good": 1}, " try.\nRating:", {" Good": 0.5, " Bad": 0.5}],
            *(LABELS, 2, ((0.5, 0, 0.5), 1)),
        ),
        (
            [{"Good": 0.5, "Okay": 0.5}, ". The answer is", {" good": 0.2}],
            *(LABELS, 2, ((0, 0.5, 0.5), 1)),
        ),
        ([{"Good": 1.0001}], LABELS, 2, ((0, 0, 1), 1)),
        ([{"Very": 0.9}, " good"], ["Very bad", "Very good"], 1, None),
        ([{"1": 0.9}], ["1", "10"], 0, None),
    ],
)
def test_probabilities_are_read_at_the_labels_first_token(positions, labels, choice, result):
    assert label_probabilities(logprobs(*positions), labels, choice) == result


def test_togethers_lists_are_read_too():
    lists = {"tokens": ["Bad"], "top_logprobs": [{"Bad": log(0.6), "Good": log(0.2), "x": -9999}]}
    assert label_probabilities(lists, LABELS, 0) == ((0.75, 0, 0.25), 0.8)
    assert label_probabilities({"tokens": ["Bad"], "token_logprobs": [-1]}, LABELS, 0) is None


_KEYS = "choices message content logprobs token top_logprobs logprob usage finish_reason error"
anything = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["Good", "", "length"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner)
    ),
    max_leaves=12,
)


@given(anything, anything)
def test_any_answer_is_a_label_or_a_failure(body, odd):
    good = completion("Good")
    good["choices"][0]["logprobs"] = odd
    assert read_answer(json.dumps(good).encode(), LABELS).choice == 2
    reply = read_answer(json.dumps(body).encode(), LABELS)
    assert (reply.choice is None) == bool(reply.failure)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('{"reason": "Not bad at all.", "label": "Good"}', (2, "Not bad at all.")),
        ('Here:\n```json\n{"Rating": "okay"}\n```', (1, None)),
        ("Reason: It is not good.\nRating: Bad", (0, "It is not good.")),
        ('{"label": "not Good"}', (None, None)),
        ('{"label": "Good", "label": "Bad"}', (None, None)),
        ('{"label": "Good", "rating": "Bad"}', (None, None)),
        ('{"reason": "It says:\nRating: Good\nand', (None, None)),
        ('{"label": 3}', (None, None)),
    ],
)
def test_verdicts_are_read_strictly(text, verdict):
    assert read_verdict(text, LABELS) == verdict


def test_a_label_that_the_token_limit_may_have_cut_is_missing():
    def read(text):
        return read_answer(json.dumps(completion(text, "length")).encode(), ["1", "2", "10"])

    assert (read("2").choice, read("1").choice) == (1, None)
    assert "token limit" in read("1").failure


def test_repeats_are_one_vote_and_more_can_be_added(study, server, configure, made):
    server.answer = lambda request: completion(["Bad", "Good", "Good"][request["seed"] - 7])
    configure("seed = 7", "judges")
    study.judge(limit=4)
    configure("seed = 7\nrepeats = 3", "judges")
    assert study.status().next.split()[1] == "generate"
    (run,) = study.judge(limit=4)
    assert (run.new, run.reused, len(made("ratings"))) == (8, 4, 12)
    assert list(study.table("ratings")["rating"]) == [3] * 4
    assert study.status().ratings == {"a": 4}
    assert "the same label 33.3% of the time, and all agree on 0 of 4" in str(run)
    # By hand: 1 - (observed 2/3) / (expected 2 * 4 * 8 / (12 * 11)).
    assert "alpha -0.38" in str(run)


@pytest.mark.parametrize(
    ("said", "vote"), [(["Good", "Bad", "Okay"], 2), (["Good", "Bad"], 3), (["Bad", "Good"], 1)]
)
def test_a_tie_leans_neither_way(study, server, configure, said, vote):
    server.answer = lambda request: completion(said[request["seed"]])
    configure(f"seed = 0\nrepeats = {len(said)}", "judges")
    study.judge(limit=1)
    assert list(study.table("ratings")["rating"]) == [vote]


def test_a_judge_that_takes_the_last_label_is_caught_and_the_check_is_no_vote(
    study, server, configure, made
):
    study.generate("writer", base_url=server.url)

    def the_last(request):
        label = request["messages"][-1]["content"].split()[-1].rstrip(".")
        return scored({label: 0.8, "Okay": 0.2})

    server.answer = the_last
    configure("order_check = 12", "judges")
    (run,) = study.judge(limit=20)
    assert "0 of 12 ratings stay the same, 0 rise and 12 fall (sign test, p < 0.001)" in str(run)
    checks = [record for record in made("ratings") if record.get("reverse")]
    assert {(r["rating"], *r["probabilities"]) for r in checks} == {(1, 0.8, 0.2, 0)}
    assert len({r["item"] for r in checks}) == 12
    assert Counter(r["source"] for r in checks) == {"human": 6, "writer": 6}
    assert list(study.table("ratings")["rating"]) == [3] * 40
    for text in (str(run), str(study.status())):
        assert "nearly one label: Good for 40 of 40" in text


def test_ratings_that_always_fail_do_not_hold_up_a_new_check(study, server, configure):
    server.answer = lambda request: completion("Good")
    configure("", "judges")
    study.judge(limit=10)
    server.answer = lambda request: (400, {"error": {"code": "content_filter"}})
    assert sum(study.judge()[0].failures.values()) == 54

    configure("order_check = 5\nconcurrency = 1", "judges")
    server.requests.clear()
    server.answer = lambda request: completion("Good") if len(server.requests) <= 5 else (400, {})
    with pytest.raises(EmpathyKitError, match="failures in a row"):
        study.judge()
    assert "5 of 5 ratings stay" in str(study.judge(limit=10)[0])


def test_a_local_judge_takes_the_chosen_template_unless_the_study_is_older(study):
    def first_prompt():
        return str(study.judge("m", local=True, dry_run=True)[0])

    assert "An empathetic reply understands" in first_prompt()
    (study.path / "prompts/judge/context.toml").unlink()
    assert "Options:" in first_prompt()


def test_reasons_are_asked_for_first_and_kept(study, server, configure):
    server.answer = lambda request: completion('{"reason": "It is cold.", "label": "Bad"}')
    configure("reasons = true", "judges")
    study.judge(limit=1)
    (request,) = server.requests
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["reason", "label"]
    assert "Give your reason" in request["messages"][-1]["content"]
    assert list(study.table("ratings")["reason"]) == ["It is cold."]


def test_examples_never_include_the_rated_dialogue(study, server, configure):
    first, second = study.table("responses")["utterance"][[0, 63]]
    examples = [
        (first.upper() + "!", "Marker one"),
        ("Hello", "Marker two"),
        ("Hi", "Marker three"),
    ]
    blocks = (
        f'[[examples]]\nutterance = {json.dumps(asked)}\nreply = "{reply}"\nrating = "good"\n'
        for asked, reply in examples
    )
    (study.path / "prompts/examples/mine.toml").write_text("".join(blocks))
    configure('examples = "mine"\nshots = 2', "judges")
    server.answer = lambda request: completion("Good")
    study.judge()

    def markers(utterance):
        (shown,) = (
            r["messages"] for r in server.requests if utterance in r["messages"][1]["content"]
        )
        return [reply for _, reply in examples if reply in shown[0]["content"]]

    assert markers(first) == ["Marker two", "Marker three"]
    assert markers(second) == ["Marker one", "Marker two"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('reasons = true\ntemplate = "short"', "short.toml never uses `reasons`"),
        ('examples = "startre"', "Did you mean 'starter'"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(study, configure, settings, message):
    configure(settings, "judges")
    with pytest.raises(EmpathyKitError, match=message):
        study.judge()
