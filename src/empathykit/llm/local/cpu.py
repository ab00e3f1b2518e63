"""Faster float32 layers on x86 processors, through the oneDNN library that torch carries.

torch's default rearranges a weight matrix for every product, which takes as long as the product
itself in the small batches of generation. Here that is done once, when the model is loaded.
"""

from functools import partial
from typing import Any

import torch

# These call each linear layer as a layer. Some other architectures reach into its weights.
_PLAIN = {"llama", "mistral", "qwen2", "qwen3", "t5"}


def pack_weights(model: Any) -> None:
    if model.config.model_type not in _PLAIN or not _is_available():
        return
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), None)
            layer.forward = partial(_product, packed, layer.bias)
            layer.weight = torch.nn.Parameter(torch.empty(0), requires_grad=False)


def _product(weight: Any, bias: Any, inputs: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def _is_available() -> bool:
    """The operators are torch's own, but not public, so they are tried before they are trusted."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    weight, inputs = torch.arange(12.0).reshape(3, 4), torch.ones(2, 1, 4)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, None)
        return bool(torch.equal(_product(packed, None, inputs), inputs @ weight.T))
    except (AttributeError, RuntimeError, TypeError):
        return False
