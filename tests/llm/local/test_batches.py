"""A batch changes no result, and is sized to the device."""

from types import SimpleNamespace

import pytest
from checkpoints import LABELS, local, random_model, replies, saved, tokenizer, torch, transformers

from empathykit import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.local import devices

SYSTEM = "You rate how kind a reply is."
PROMPTS = [Prompt(SYSTEM, "My dog died. " * times) for times in (1, 9, 2, 4)]  # 71 to 175 tokens
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}


@pytest.mark.parametrize(
    ("kind", "settings", "generation"),
    [
        ("llama", {}, {"repetition_penalty": 3.0}),
        ("llama", {}, {"num_beams": 2}),
        ("phi3", {"original_max_position_embeddings": 112, "rope_parameters": LONG_ROPE}, {}),
        ("rwkv", {}, {}),
        ("mistral", {"sliding_window": 60}, {}),
        ("gpt_neo", {"attention_types": [[["global", "local"], 1]], "window_size": 60}, {}),
        ("bloom", {}, {}),
    ],
)
def test_a_batch_gives_what_plain_transformers_gives(tmp_path, kind, settings, generation):
    plain, words = random_model(kind, **settings), tokenizer()
    plain.generation_config.update(**generation)
    model = local(saved(tmp_path, plain), max_tokens=5)
    written, rated = replies(model.write, PROMPTS), replies(model.choose, PROMPTS, LABELS)
    for prompt, reply, rating in zip(PROMPTS, written, rated, strict=True):
        inputs = words.apply_chat_template(prompt.messages, return_tensors="pt")
        with torch.inference_mode():
            shares = plain(**inputs).logits[0, -1, words.encode("BOG")].softmax(-1)
            new = plain.generate(**inputs, max_new_tokens=5)[0, inputs["input_ids"].shape[1] :]
        assert rating.probabilities == pytest.approx(shares.tolist(), abs=1e-4)
        assert (reply.raw or "") == words.decode(new[new > 2]).strip()
    if kind == "llama":
        assert model._writer.can_batch
        assert model._scorer.tree


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")]
)
def test_a_batch_is_halved_until_it_fits(tmp_path, monkeypatch, error, capsys):
    monkeypatch.setattr(devices, "free_memory", lambda: None)  # which is slow among many tests
    model = local(saved(tmp_path, random_model()), max_tokens=2)
    prompts = [Prompt(None, f"{number} things happened.") for number in range(8)]
    written, rated = replies(model.write, prompts), replies(model.choose, prompts, LABELS)

    def small_memory(_, arguments):
        if arguments[0].numel() > 90:
            raise error

    model._checkpoint.model.get_input_embeddings().register_forward_pre_hook(small_memory)
    *again, too_large = replies(model.choose, [*prompts, Prompt(None, "x" * 200)], LABELS)
    for first, second in zip(rated, again, strict=True):
        assert first.probabilities == pytest.approx(second.probabilities, abs=1e-4)
    assert "ran out of memory" in too_large.failure
    model._most = 16
    assert replies(model.write, prompts) == written
    assert "batches now hold 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "device", "placed"),
    [
        (True, False, None, {"dtype": "auto", "device_map": "auto"}),
        (False, True, None, {"dtype": "auto", "device_map": "mps"}),
        (False, True, "cpu", {"dtype": torch.float32, "device_map": None}),
    ],
)
def test_the_model_goes_to_the_best_device(
    tmp_path, monkeypatch, has_cuda, has_mps, device, placed
):
    model, asked = random_model(), {}

    def from_pretrained(name, **options):
        asked.update(options)
        return model, {"missing_keys": []}

    saved(tmp_path, model)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: has_mps)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", from_pretrained)
    local(tmp_path, device=device)
    assert {key: asked.get(key) for key in placed} == placed


def test_a_batch_is_sized_to_the_free_memory(monkeypatch):
    gpus = [torch.device("cuda", number) for number in (0, 1)]
    model = SimpleNamespace(  # as Llama 3 8B: 256 KiB a token, with its working memory
        config=transformers.LlamaConfig(num_key_value_heads=8),
        device=gpus[0],
        dtype=torch.bfloat16,
        parameters=lambda: [SimpleNamespace(device=gpu) for gpu in gpus],
    )
    monkeypatch.setattr(devices, "free_memory", lambda: None)
    for each, expected in ((0, 1), (2**32, 32), (2**40, 256)):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu, each=each: (each, each))
        assert devices.batch_size(model, 512) == expected
    model.device = torch.device("mps")
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 2**34)
    monkeypatch.setattr(torch.mps, "driver_allocated_memory", lambda: 2**33 + 2**32)
    assert devices.batch_size(model, 512) == 16


def test_sampling_follows_the_seed(tmp_path):
    folder = saved(tmp_path, random_model())

    def sampled(seed):
        return replies(local(folder, temperature=1.5, seed=seed, max_tokens=8).write, PROMPTS)

    assert sampled(1) == sampled(1) != sampled(2)


def test_a_device_that_is_not_here_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(EmpathyKitError, match='finds no "cuda" device'):
        local("any", device="cuda")
