"""Where a model runs, and how many prompts fit there at once."""

import gc
from typing import Any

import torch

from empathykit.errors import EmpathyKitError

ON_CPU = 16  # larger batches gain little there
MOST = 256
# Only CUDA has an error class for it. These are the words of MPS, of cuBLAS and of the CPU.
_NO_MEMORY = ("out of memory", "invalid buffer size", "alloc_failed", "allocate memory")


def best_device(wanted: str | None = None) -> str:
    """One that is named must be here: transformers would fall back on the CPU without a word."""
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    here = [name for name, is_here in found.items() if is_here] + ["cpu"]
    if wanted and wanted not in here:
        raise EmpathyKitError(
            f'torch finds no "{wanted}" device on this machine. Remove `device` from the '
            f'settings to use "{here[0]}", or install a build of torch that supports it.'
        )
    return wanted or here[0]


def placement(device: str, on_cpu: Any) -> dict[str, Any]:
    """The arguments of `from_pretrained` that put a model on this kind of device."""
    if device == "cpu":  # on most, a checkpoint's own bfloat16 is several times slower
        return {"dtype": on_cpu}
    # "auto" spreads the layers over every GPU, and keeps what does not fit in main memory.
    return {"dtype": "auto", "device_map": "auto" if device == "cuda" else device}


def batch_size(model: Any, tokens: int) -> int:
    """How many sequences of this length fit in half of the free memory, as a power of two."""
    if model.device.type == "cpu":
        return ON_CPU
    config = model.config.get_text_config(decoder=True)
    width, layers = getattr(config, "hidden_size", 4096), getattr(config, "num_hidden_layers", 32)
    heads = getattr(config, "num_attention_heads", None) or 1
    cached = 2 * layers * width * (getattr(config, "num_key_value_heads", None) or heads) // heads
    working = 16 * width  # about what one layer holds while it reads a prompt
    each = tokens * (cached + working) * model.dtype.itemsize
    fitting = max(1, min(MOST, _free_bytes(model) // 2 // each))
    return 1 << (int(fitting).bit_length() - 1)


def _free_bytes(model: Any) -> int:
    free_memory()
    if model.device.type == "mps":
        return int(torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory())
    gpus = {weight.device for weight in model.parameters() if weight.device.type == "cuda"}
    return sum(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus)


def is_out_of_memory(error: Exception) -> bool:
    is_named = any(words in str(error).lower() for words in _NO_MEMORY)
    return is_named or isinstance(error, (MemoryError, torch.OutOfMemoryError))


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
