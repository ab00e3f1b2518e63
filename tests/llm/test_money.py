import pytest
from fakes import completion, write_csv

from empathykit import EmpathyKitError

PRICES = "input_price = 1000\noutput_price = 10000"  # a call of 30 and 5 tokens costs 0.08


def test_a_dry_run_needs_no_key_and_changes_nothing(study, server, configure, run):
    configure(f'{PRICES}\napi_key_env = "A_API_KEY"\nmax_tokens = 10')
    before = {path: path.read_bytes() for path in study.path.rglob("*.jsonl")}
    (result,) = study.generate(dry_run=True)
    guess = result.estimate
    assert (guess.calls, guess.output_tokens) == (64, 640)
    assert guess.cost == pytest.approx(guess.input_tokens / 1000 + 6.4)

    shown = run("generate", "--study", study.path, "--dry-run").stdout
    assert f"a: 64 calls, about {guess.input_tokens:,} tokens in and 640 out, cost about" in shown
    assert study.table("responses")["utterance"][0] in shown
    assert "needs the environment variable A_API_KEY" in shown
    assert not server.requests
    assert before == {path: path.read_bytes() for path in study.path.rglob("*.jsonl")}


def test_a_dry_run_prices_what_is_left_by_what_was_measured(study, configure):
    configure(PRICES)
    assert study.generate(limit=4)[0].cost == pytest.approx(0.32)
    assert "cost 0.32" in study.status().sources[1].note
    whole, halved = (study.generate(dry_run=True, batch=b)[0].estimate for b in (False, True))
    assert (whole.calls, whole.output_tokens, halved.cost) == (60, 300, whole.cost / 2)


def test_a_dry_run_counts_a_judges_repeats_and_says_when_prices_are_missing(study, configure):
    configure("repeats = 3\norder_check = 10", "judges")
    (result,) = study.judge(dry_run=True)
    assert (result.estimate.calls, result.estimate.cost) == (64 * 3 + 10, None)
    assert "set input_price and output_price" in str(result)


@pytest.mark.parametrize("concurrency", [1, 32])
def test_a_budget_is_never_passed_and_nearly_used(study, server, configure, made, concurrency):
    configure(f"{PRICES}\nmax_tokens = 5")
    with pytest.raises(EmpathyKitError, match=r"budget of 2.00 would not cover another call"):
        study.generate(budget=2, concurrency=concurrency)
    assert 1.6 < sum(record["call"]["cost"] for record in made()) <= 2
    assert len(made()) == len(server.requests)
    study.generate(budget=100)
    assert len(server.requests) == study.status().responses["a"] == 64


def test_an_answer_that_is_lost_counts_against_the_budget_in_full(study, server, configure, hasty):
    configure("input_price = 0\noutput_price = 1e5\nmax_tokens = 10\nconcurrency = 1")
    server.answer = lambda request: b'{"choices": [{"mess'
    with pytest.raises(EmpathyKitError, match="budget"):
        study.generate(budget=5)
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cache_write_tokens": 800}},
        {"prompt_tokens": 200, "cache_creation_input_tokens": 800},
    ],
)
def test_writing_to_a_cache_costs_a_quarter_more(study, server, configure, usage):
    configure("input_price = 1000\noutput_price = 0")
    server.answer = lambda request: completion("Oh dear.") | {"usage": usage}
    assert study.generate(limit=1)[0].cost == pytest.approx(0.2 + 0.8 * 1.25)


def test_an_id_and_a_prompt_that_disagree_are_refused(study, tmp_path):
    prompts = study.table("responses").set_index("item")["utterance"]
    path = write_csv(
        tmp_path / "r.csv", [["id", "prompt", "text"], ["sad-1", prompts["sad-2"], "A"]]
    )
    with pytest.raises(EmpathyKitError, match="the prompt of sad-2, but the row's id is sad-1"):
        study.import_responses(path, "x")


def test_one_budget_covers_every_model_even_without_usage(study, server, made):
    blocks = (f'[[models]]\nname = "{n}"\nbase_url = "{server.url}"\n{PRICES}\n' for n in "ab")
    (study.path / "generation/models.toml").write_text("".join(blocks))
    server.answer = lambda request: completion("Oh dear.") | {"usage": None}
    with pytest.raises(EmpathyKitError, match=r"^b: the budget"):
        study.generate(budget=16)
    assert study.status().responses["a"] == 64
    assert 13 < sum(record["call"]["cost"] for record in made()) <= 16


@pytest.mark.parametrize(("budget", "message"), [(5, "needs its prices"), (0, "above 0")])
def test_a_budget_that_cannot_be_kept_is_refused(study, server, budget, message):
    with pytest.raises(EmpathyKitError, match=message):
        study.generate("a", base_url=server.url, budget=budget)
    assert not server.requests


def test_responses_made_elsewhere_become_a_source_once(study, server, tmp_path, run):
    rows = [["Item", "Response"], ["SAD-1", "So sorry.\nTruly."], ["sad-2", ""], ["proud-1", "=1"]]
    path = write_csv(tmp_path / "replies.csv", rows, delimiter=";")
    done = run("generate", "--study", study.path, "--from", path, "--model", "Replika")
    assert "Replika: 2 new" in done.stdout
    assert "without a text, passed over: 1" in done.stdout
    (again,) = study.import_responses(path, "replika")
    assert (again.name, again.new, again.reused) == ("Replika", 0, 2)
    table = study.table("responses").query("source == 'Replika'")
    assert dict(zip(table.item, table.text, strict=True)) == {
        "sad-1": "So sorry.\nTruly.",
        "proud-1": "=1",
    }
    server.answer = lambda request: completion("Good")
    assert study.judge("x", base_url=server.url)[0].new == 66


def test_they_can_be_matched_by_prompt_and_come_from_several_sources(study, tmp_path):
    prompt = study.table("responses")["utterance"][0]
    rows = [["prompt", "model", "output"], [f" {prompt.upper()}", "x", "A"], [prompt, "y", "B"]]
    study.import_responses(write_csv(tmp_path / "replies.csv", rows))
    assert study.status().responses == {"human": 64, "x": 1, "y": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["sadd-1", "x", "B"], "line 3, column 'item'.*Did you mean 'sad-1'"),
        (["sad-2", "X", "B"], "line 3: a second, different response from x"),
        (["sad-1", "old", "B"], "line 3: the study has a different response"),
        (["sad-1", "Human", "B"], "line 3, column 'source': 'Human' cannot name"),
        (["sad-1", "a", "B"], "line 3, column 'source': 'a' is a source that this study generates"),
    ],
)
def test_a_bad_row_stores_nothing(study, configure, tmp_path, row, message):
    configure()
    header = ["item", "source", "text"]
    study.import_responses(write_csv(tmp_path / "old.csv", [header, ["sad-1", "old", "A"]]))
    with pytest.raises(EmpathyKitError, match=f"new.csv, {message}"):
        study.import_responses(write_csv(tmp_path / "new.csv", [header, ["sad-2", "x", "A"], row]))
    assert study.status().responses == {"human": 64, "old": 1}
