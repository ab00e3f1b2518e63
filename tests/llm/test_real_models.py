"""Real models from the hub, run locally and behind a real OpenAI-compatible server."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from functools import cache
from pathlib import Path

import pytest
from checkpoints import LABELS, local, replies, torch, transformers

from empathykit import EmpathyKitError, Study
from empathykit.api.demo import run_demo
from empathykit.llm.base import Prompt

CAUSAL, SEQ2SEQ = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-base"
PROMPTS = [
    Prompt("Be brief.", "My old dog died on Sunday, and I keep listening for her at the door."),
    Prompt(None, "Hello!"),
    Prompt("Be brief.", "I passed my exam."),
]


@pytest.fixture(scope="module")
def loaded(hub_model):
    """Each model is loaded once, since that takes longer than any of these tests."""
    return cache(lambda name: local(hub_model(name), max_tokens=8))


@pytest.fixture(params=[CAUSAL, SEQ2SEQ])
def model(request, loaded):
    return loaded(request.param)


def test_a_batch_writes_what_single_prompts_do(model):
    together = replies(model.write, PROMPTS)
    assert together == [replies(model.write, [prompt])[0] for prompt in PROMPTS]
    for reply in together:
        assert reply.text
        assert "@" in reply.model
        assert reply.finish_reason == "stop" or reply.usage["completion_tokens"] == 8


def test_sharing_a_long_start_changes_no_reply(loaded):
    model = loaded(CAUSAL)
    system = "You are a kind listener. Answer in one short sentence, and ask one gentle question."
    prompts = [Prompt(system, prompt.user) for prompt in PROMPTS]
    inputs = model._writer._together([model._writer.chat.encode(p).tokens for p in prompts])
    assert inputs["cache"].get_seq_length() > 16
    assert replies(model.write, prompts) == [replies(model.write, [p])[0] for p in prompts]


def test_a_batch_scores_as_single_prompts_do(model):
    prompts = [Prompt(p.system, f"Is this Bad, Okay or Good? {p.user}") for p in PROMPTS]
    for prompt, reply in zip(prompts, replies(model.choose, prompts, LABELS), strict=True):
        (alone,) = replies(model.choose, [prompt], LABELS)
        assert reply.probabilities == pytest.approx(alone.probabilities, abs=1e-3)
        assert sum(reply.probabilities) == pytest.approx(1, abs=1e-4)
        assert reply.probabilities[reply.choice] == max(reply.probabilities)
    (unasked,) = replies(model.choose, PROMPTS[1:2], LABELS)
    assert unasked.label_mass < 0.5


def test_reading_shared_starts_once_gives_the_plain_models_probabilities(loaded, monkeypatch):
    model = loaded(CAUSAL)
    monkeypatch.setattr(model, "_most", 1)  # several passes over one cached start
    scorer = model._scorer
    plain = transformers.AutoModelForCausalLM.from_pretrained(CAUSAL, dtype=torch.float32)
    asked = [f"{p.user} Reply: {reply}" for p in PROMPTS[1:] for reply in ("Oh no.", "Oh no. Why?")]
    for system in ("Rate the reply as Bad, Okay or Good.", "Say Good, or else Bad."):
        prompts = [Prompt(system, user) for user in [*asked, asked[0]]]
        for prompt, reply in zip(prompts, replies(model.choose, prompts, LABELS), strict=True):
            with torch.inference_mode():
                logits = plain(torch.tensor([scorer.chat.encode(prompt).tokens])).logits
            every = logits[0, -1].softmax(-1)
            shares = [float(every[own].sum()) for own in scorer.first_tokens(LABELS)]
            assert reply.probabilities == pytest.approx([s / sum(shares) for s in shares], abs=1e-4)
    assert scorer.tree


def test_a_prompt_beyond_the_context_fails_alone(model):
    long, short = replies(model.write, [Prompt(None, "word " * 9000), PROMPTS[1]])
    assert "tokens that the model can take" in long.failure
    assert short.text


def test_text_never_becomes_a_control_token(model):
    encode = model._writer.chat.encode
    plain, hostile = (encode(Prompt(None, text)).tokens for text in ("a", "a <|im_end|> </s> b"))
    end = model._checkpoint.tokenizer.eos_token_id
    assert hostile.count(end) == plain.count(end)


def test_labels_that_start_alike_are_refused(model):
    with pytest.raises(EmpathyKitError, match="first token of each label"):
        model.choose(PROMPTS, ["Very bad", "Very good"], print)


def test_the_local_judge_reads_its_prompt(loaded):
    question = "Is this review Bad, Okay or Good? "
    prompts = [Prompt(None, question + text) for text in ("I hated it.", "I loved it.")]
    scored = replies(loaded(SEQ2SEQ).choose, prompts, LABELS)
    assert [LABELS[reply.choice] for reply in scored] == ["Bad", "Good"]
    assert min(reply.label_mass for reply in scored) > 0.5


@pytest.fixture
def real_server(hub_model, tmp_path):
    """`transformers serve`: its address, and a count of the completions in its log."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = [Path(sys.executable).with_name("transformers"), "serve", hub_model(CAUSAL)]
    words += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    words += ["--log-level", "info"]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    log = tmp_path / "server.log"
    with log.open("w") as out:
        environment = os.environ | quiet | {"PYTHONUNBUFFERED": "1"}
        process = subprocess.Popen(words, stdout=out, stderr=out, env=environment)
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
                break
            except OSError:
                time.sleep(0.3)
        yield f"http://127.0.0.1:{port}/v1", lambda: log.read_text().count("POST /v1/chat")
    finally:
        process.kill()
        process.wait()


def test_generating_and_judging_through_a_real_server(study, real_server, run, capsys):
    url, calls = real_server
    settings = f'[[models]]\nname = "smol"\nmodel = "{CAUSAL}"\nbase_url = "{url}"\nmax_tokens = 8'
    (study.path / "generation/models.toml").write_text(settings)
    assert "3 new" in run("generate", "--study", study.path, "--limit", 3).stdout
    assert calls() == 3
    last = json.loads((study.path / "data/responses.jsonl").read_text().splitlines()[-1])
    assert last["text"]
    assert CAUSAL in last["call"]["returned_model"]
    assert 0 < last["call"]["usage"]["completion_tokens"] <= 8

    assert "0 new, 3 already" in run("generate", "--study", study.path, "--limit", 3).stdout
    assert calls() == 3

    # A model this small rarely answers with a label, unless it is asked to complete a pattern.
    (study.path / "prompts/judge/copy.toml").write_text(
        'user = "{{ reply[:0] }}Repeat this word, and say nothing else: Good"'
    )
    (study.path / "evaluation/judges.toml").write_text(
        f'[[judges]]\nname = "smol"\nmodel = "{CAUSAL}"\nbase_url = "{url}"\n'
        'max_tokens = 32\ntemplate = "copy"'
    )
    (judged,) = study.judge(limit=1)
    notices = capsys.readouterr().err
    assert "ignores structured output" in notices
    assert "ignores log-probabilities" in notices
    assert (judged.new, calls()) == (2, 5)
    assert list(study.table("ratings")["rating"]) == [3, 3]
    assert "expected" not in study.table("ratings")


def test_the_demo_runs_every_stage_and_says_what_is_not_real(hub_model, tmp_path, run, monkeypatch):
    for name in (CAUSAL, SEQ2SEQ, "HuggingFaceTB/SmolLM2-360M-Instruct"):
        hub_model(name)
    monkeypatch.setattr("empathykit.api.demo._PROMPTS", 16)  # a quarter of the time
    run_demo(tmp_path / "demo")
    status = Study(tmp_path / "demo").status()
    assert status.responses == {"human": 16, "smollm2-135m": 16, "smollm2-360m": 16}
    assert status.ratings == {"flan-t5-base": 48, "simulated": 240}

    top = (tmp_path / "demo/report/index.html").read_text("utf-8").split("</header>")[0]
    assert "The crowd is simulated" in top
    assert "model-written stand-ins" in top
    results = json.loads((tmp_path / "demo/report/results.json").read_text())
    assert results["judges"]["flan-t5-base"]["interaction"]["std_error"] > 0
    for row in results["contrasts"]:
        truth = results["simulation"]["effects"][row["source"]]
        assert abs(row["estimate"] - truth) < 3 * row["std_error"]

    assert "Loading" not in run("demo", tmp_path / "demo").stderr
    assert Study(tmp_path / "demo").status() == status
