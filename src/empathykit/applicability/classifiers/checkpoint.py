"""A fine-tune's weights, optimiser and place, in one file that is replaced whole."""

import os
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from empathykit.applicability.classifiers.card import Trial
from empathykit.errors import EmpathyKitError

_NAME = "state.safetensors"


class Place(msgspec.Struct):
    key: str
    step: int = 0
    trials: list[Trial] = msgspec.field(default_factory=list)


def save(folder: Path, place: Place, network: Any, optimiser: Any) -> None:
    tensors = {f"weights/{name}": value for name, value in network.named_parameters()}
    for at, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{at}/{name}": value for name, value in state.items()}
    draft = folder / f"{_NAME}.part"
    save_file(
        {name: value.detach().cpu().contiguous() for name, value in tensors.items()},
        draft,
        metadata={"place": msgspec.json.encode(place).decode()},
    )
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(folder / _NAME)


def restore(folder: Path, key: str, network: Any, optimiser: Any) -> Place:
    """Put the network and optimiser where the last run left them, if there was one."""
    if not (folder / _NAME).exists():
        return Place(key)
    try:
        with safe_open(folder / _NAME, "pt") as file:
            place = msgspec.json.decode(file.metadata()["place"], type=Place)
            if place.key != key:
                raise EmpathyKitError(
                    f"{folder} holds an unfinished run with other data or settings. Give those "
                    "again to finish it, or delete it, or name a new folder."
                )
            groups: dict[str, dict[str, Any]] = {}
            for stored in list(file.keys()):
                group, name = stored.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(stored).clone()
    except (SafetensorError, msgspec.DecodeError) as error:
        raise EmpathyKitError(
            f"{folder / _NAME} is damaged ({error}). Delete {folder} to start again."
        ) from None
    network.load_state_dict(groups.pop("weights"), strict=False)  # buffers are not learnt
    state = {int(at): values for at, values in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return place
