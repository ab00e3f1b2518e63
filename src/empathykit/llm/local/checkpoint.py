"""Loads a checkpoint for text, or says why it cannot run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import try_to_load_from_cache

from empathykit.errors import EmpathyKitError, listing
from empathykit.llm.local import devices
from empathykit.llm.local.cpu import pack_weights
from empathykit.progress import say

Tokens = list[int]

_NAME_IT = "Give a text model's name on huggingface.co, or the path of its folder."
_SERVE_IT = "Try a newer transformers, or serve the model with vLLM and give its base_url."


@dataclass(frozen=True)
class Checkpoint:
    name: str  # with the commit, if it came from the hub
    model: Any
    tokenizer: Any

    @property
    def is_seq2seq(self) -> bool:
        return bool(self.model.config.is_encoder_decoder)

    @property
    def context(self) -> int:
        config = self.model.config.get_text_config()
        stated = (getattr(config, key, 0) for key in ("max_position_embeddings", "max_seq_len"))
        return int(next(filter(None, stated), self.tokenizer.model_max_length))


@contextmanager
def explaining(problem: str, fix: str = _SERVE_IT) -> Iterator[None]:
    """Among hundreds of architectures, transformers fails with errors of every class."""
    try:
        yield
    except EmpathyKitError:
        raise
    except Exception as error:
        if devices.is_out_of_memory(error):
            fix = 'Choose a smaller model, or set device = "cpu" if main memory is larger.'
        elif "trust_remote_code" in str(error):
            fix = f"The kit does not run code that comes with a checkpoint. {_SERVE_IT}"
        raise EmpathyKitError(f"{problem}: {first_line(error)}. {fix}") from error


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:400].rstrip(" .:")


def load(name: str, device: str | None, on_cpu: Any) -> Checkpoint:
    device = devices.best_device(device)
    say(f"Loading {name} on {device} (the first use downloads it)...")
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    problem = f"'{name}' could not be loaded"
    with explaining(problem, _NAME_IT):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        loader = _loader(config)
    with explaining(problem, "Check that all of its files are there, and whole."):
        tokenizer = _tokenizer(name, config)
        model, loading = loader.from_pretrained(
            name,
            trust_remote_code=False,
            output_loading_info=True,
            **devices.placement(device, on_cpu),
        )
        if missing := sorted(loading["missing_keys"]):  # transformers would make them up at random
            raise ValueError(f"it has no weights for {listing(missing, 2)}")
    if device == "cpu":
        pack_weights(model)
    elif {"cpu", "disk"} & set(getattr(model, "hf_device_map", {}).values()):
        say(f"Warning: part of {name} does not fit in GPU memory, so it will run slowly.")
    return Checkpoint(_with_revision(name), model.eval(), tokenizer)


def _loader(config: Any) -> Any:
    """A model that also takes images or sound, such as mistral3, has a class of its own."""
    kind = type(config)
    if config.is_encoder_decoder:
        if kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForSeq2SeqLM
    elif kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        # BERT and its like have a causal class too, which would load and then write nonsense.
        if not any(name.endswith("ForMaskedLM") for name in config.architectures or ()):
            return transformers.AutoModelForCausalLM
    elif kind in transformers.MODEL_FOR_MULTIMODAL_LM_MAPPING:
        return transformers.AutoModelForMultimodalLM
    raise ValueError(f"this {config.model_type} model does not write text")


def _tokenizer(name: str, config: Any) -> Any:
    # Mistral's own tokenizer, which transformers prefers if it is installed, has no chat template.
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        name, trust_remote_code=False, mistral_format=False
    )
    if not tokenizer.decode(tokenizer.encode("Good day"), skip_special_tokens=True).strip():
        raise ValueError("it has no tokenizer")  # transformers then makes an empty one
    if not tokenizer.chat_template and config.get_text_config() is not config:
        processor, _ = transformers.ProcessorMixin.get_processor_dict(name)
        tokenizer.chat_template = processor.get("chat_template")
    return tokenizer


def _with_revision(name: str) -> str:
    """A hub model's name with the commit that was loaded, which names its folder in the cache."""
    cached = None if Path(name).exists() else try_to_load_from_cache(name, "config.json")
    return f"{name}@{Path(cached).parent.name}" if isinstance(cached, str) else name
