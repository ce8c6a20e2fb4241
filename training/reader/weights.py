"""A shipped network's starting weights, and saving the trained ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

WARM_RATE = 0.4  # of the usual rate, where training goes on from saved weights


def starting_weights(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Tensor]:
    weights = {}
    for name, shape in shapes.items():
        if name.endswith(".bias"):
            spread = 0.0
        elif f"{name}.bias" in shapes:
            spread = shape[1] ** -0.5
        else:
            spread = 0.7 if name == "ops" else 0.1
        weights[name] = (torch.randn(shape) * spread).requires_grad_()
    return weights


def saved_weights(path: Path) -> dict[str, Tensor]:
    with np.load(path) as arrays:
        return {name: torch.tensor(w).float().requires_grad_() for name, w in arrays.items()}


def save_weights(path: Path, weights: Mapping[str, Tensor]) -> None:
    np.savez(path, **{name: w.detach().numpy().astype(np.float16) for name, w in weights.items()})
