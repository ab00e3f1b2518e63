"""Tiny checkpoints with random or scripted weights, and a tokenizer of single bytes."""

from itertools import pairwise

import pytest

from empathykit.llm import open_model
from empathykit.llm.spec import ModelSpec

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

LABELS = ["Bad", "Okay", "Good"]
TURNS = "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|stop|>\n{% endfor %}"
CHAT = TURNS + "<|start|>assistant\n"
SIZES = {
    "vocab_size": 288,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 4096,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "initializer_range": 0.15,
}


def tokenizer(template=CHAT, special=(), plain=(), **more):
    controls = ["<pad>", "<s>", "<|stop|>", "<|start|>"]
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {token: at for at, token in enumerate([*controls, *alphabet])}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens([*controls, *special])
    core.add_tokens([tokenizers.AddedToken(text, normalized=False) for text in plain])
    names = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "<|stop|>"}
    # Jinja drops the last newline of a template unless something follows it.
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, chat_template=template and template + "{{ '' }}", **names, **more
    )


def random_model(kind="llama", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def scripted_model(words, script):
    """Its next token depends on the last alone: after each token of `script` comes the next."""
    model = random_model(num_hidden_layers=1, tie_word_embeddings=False)
    ids = [words.encode(token)[0] for token in script]
    steps = {ids[-1]: words.eos_token_id} | dict(pairwise(ids))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "norm" not in name:
                weight.zero_()
        for at, (last, following) in enumerate(steps.items()):
            model.model.embed_tokens.weight[last, at] = 1
            model.lm_head.weight[following, at] = 4
    return model


def saved(folder, model, words=None):
    model.save_pretrained(folder)
    (words or tokenizer()).save_pretrained(folder)
    return folder


def local(name, **settings):
    return open_model(ModelSpec(name=str(name), local=True, **settings))


def replies(method, *arguments):
    delivered = []
    method(*arguments, delivered.extend)
    return [reply for _, reply in sorted(delivered, key=lambda pair: pair[0])]
