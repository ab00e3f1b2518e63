"""Templates, settings and faults of checkpoints as people publish them."""

import json
from datetime import date

import pytest
from checkpoints import (
    CHAT,
    LABELS,
    SIZES,
    local,
    random_model,
    replies,
    saved,
    scripted_model,
    tokenizer,
    transformers,
)

from empathykit import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.local.chat import Chat

PROMPT = Prompt("Be kind.", "My dog died.")
REFUSING = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"


@pytest.mark.parametrize(
    "template", [REFUSING + CHAT, CHAT.replace("in messages", "in messages if m.role != 'system'")]
)
def test_a_system_message_that_is_refused_or_dropped_joins_the_users_turn(template):
    words = tokenizer(template)
    encoded = Chat(words).encode(PROMPT)
    assert words.decode(encoded.tokens).startswith("<|start|>user\nBe kind.\n\nMy dog died.<|stop")
    assert encoded.added == {"system_role": False}


def test_a_template_that_wants_parts_gets_them():
    parts = CHAT.replace("{{ m.content }}", "{% for p in m.content %}{{ p.text }}{% endfor %}")
    assert Chat(tokenizer(parts)).encode(PROMPT) == Chat(tokenizer()).encode(PROMPT)


def test_a_date_is_recorded_only_if_it_reaches_the_prompt():
    unused = "{% set today = strftime_now('%d %b %Y') %}" + CHAT
    assert Chat(tokenizer(unused)).encode(PROMPT).added == {}
    before = date.today().isoformat()
    added = Chat(tokenizer(unused + "{{ today }}")).encode(PROMPT).added
    assert before <= added["template_date"] <= date.today().isoformat()


def test_a_checkpoints_settings_are_recorded_and_make_no_new_version(study, made, tmp_path):
    words = tokenizer(plain=["Sorry."])
    model = scripted_model(words, ["\n", "Sorry."])
    folder = str(saved(tmp_path / "model", model, words))
    study.generate(folder, local=True, limit=1)
    model.generation_config.update(do_sample=True, top_k=20, min_p=0.1, repetition_penalty=1.1)
    saved(folder, model, words)
    (run,) = study.generate(folder, local=True, limit=2)
    assert (run.reused, run.new) == (1, 1)
    plain, penalised = (record["call"]["settings"] for record in made())
    assert plain == {"max_tokens": 160, "temperature": 0.0}
    assert penalised == plain | {"repetition_penalty": 1.1}


def test_a_forced_end_token_does_not_hide_that_a_reply_was_cut_off(tmp_path):
    words = tokenizer()
    model = scripted_model(words, "\nabcdef")
    model.generation_config.forced_eos_token_id = 2
    (reply,) = replies(local(saved(tmp_path, model, words), max_tokens=3).write, [PROMPT])
    assert (reply.text, reply.truncated) == ("abc", True)


def test_a_reply_that_loops_is_cut_off_and_warned_of(study, tmp_path):
    words = tokenizer(plain=["I am", " so sorry. "])
    model = scripted_model(words, ["\n", "I am", " so sorry. ", "I am"])
    (run,) = study.generate(str(saved(tmp_path / "model", model, words)), local=True, limit=1)
    assert (run.new, run.truncated) == (1, 1)
    assert "repeat themselves in a loop" in str(run)


def test_a_model_that_also_takes_images_runs_with_its_processors_template(tmp_path):
    vision = {"model_type": "pixtral", "hidden_size": 16, "intermediate_size": 16, "head_dim": 8}
    vision |= {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28, "patch_size": 14}
    config = transformers.Mistral3Config(
        text_config=SIZES | {"model_type": "ministral3"}, vision_config=vision
    )
    saved(tmp_path, transformers.Mistral3ForConditionalGeneration(config), tokenizer(None))
    (tmp_path / "chat_template.json").write_text(
        json.dumps({"chat_template": tokenizer().chat_template})
    )
    model, length = local(tmp_path, max_tokens=2), len(Chat(tokenizer()).encode(PROMPT).tokens)
    assert replies(model.write, [PROMPT])[0].usage["prompt_tokens"] == length
    assert replies(model.choose, [PROMPT], LABELS)[0].usage["prompt_tokens"] == length


def configured(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: (at / "model.safetensors").write_bytes(b"cut"), "files are there, and whole"),
        (lambda at: [path.unlink() for path in at.glob("tokenizer*")], "could not be loaded"),
        (lambda at: (at / "config.json").unlink(), "or the path of its folder"),
        (lambda at: configured(at, num_hidden_layers=3), "no weights for model.layers.2"),
        (lambda at: configured(at, hidden_size=64), "could not be loaded"),
        (lambda at: configured(at, model_type="vit"), "does not write text"),
        (lambda at: configured(at, model_type="new"), "model type `new`"),
        (
            lambda at: configured(at, model_type="new", auto_map={"AutoConfig": "own.Config"}),
            "does not run code that comes with a checkpoint",
        ),
        (lambda at: (at / "chat_template.jinja").write_text("{% if"), "could not be run"),
        (lambda at: (at / "chat_template.jinja").write_text("Hello"), "leaves the message out"),
        (lambda at: random_model(vocab_size=30).save_pretrained(at), "could not be run"),
    ],
)
def test_a_checkpoint_that_cannot_run_gets_a_message(tmp_path, spoil, message):
    spoil(saved(tmp_path, random_model()))
    with pytest.raises(EmpathyKitError, match=message):
        local(tmp_path).write([PROMPT], print)


def test_a_prompt_that_is_too_long_or_that_the_template_refuses_fails_alone(tmp_path):
    words = tokenizer("{% if messages[2] %}{{ raise_exception('One turn') }}{% endif %}" + CHAT)
    model = local(saved(tmp_path, scripted_model(words, "\nab"), words), max_tokens=4000)
    prompts = [Prompt(None, "x" * 100), Prompt(None, "x", (("y", "z"),)), PROMPT]
    long, refused, plain = replies(model.write, prompts)
    assert "over the 96 tokens" in long.failure
    assert refused.failure == "the chat template refused the prompt: One turn"
    assert plain.text == "ab"
