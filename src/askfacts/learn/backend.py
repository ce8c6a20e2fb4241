"""`arrays.Backend` in torch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_HAS_BFLOAT = torch.cpu.get_capabilities().get("avx512_bf16", False)


class TorchBackend:
    def __init__(self) -> None:
        self.training = True
        self._noise = torch.rand(1 << 22)

    def constant(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        rows = x.numel() // x.shape[-1]
        if not (self.training and _HAS_BFLOAT) or rows < 256 or weight.numel() < 4096:
            return functional.linear(x, weight, bias)
        # Rows are padded to a few sizes, as a kernel is compiled for each.
        padded = functional.pad(x.reshape(rows, -1).bfloat16(), (0, 0, 0, -rows % 128))
        product = functional.linear(padded, weight.bfloat16(), bias.bfloat16())
        return product[:rows].float().reshape(*x.shape[:-1], -1)

    def take(self, table: Tensor, rows: Tensor) -> Tensor:
        return table.index_select(0, rows.reshape(-1)).reshape(*rows.shape, *table.shape[1:])

    def join(self, arrays: Sequence[Tensor], axis: int = -1) -> Tensor:
        return torch.cat(list(arrays), dim=axis)

    def normalise(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:])

    def softmax(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def sigmoid(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def maximum(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.maximum(x, y)

    def drop(self, x: Tensor, share: float) -> Tensor:
        if not self.training:
            return x
        if x.numel() >= len(self._noise):
            return functional.dropout(x, share)
        # Drawing random numbers is slow on a CPU, so a random stretch of one long draw is used.
        start = int(torch.randint(len(self._noise) - x.numel(), ()))
        kept = self._noise[start : start + x.numel()].reshape(x.shape) >= share
        return x * (kept / (1 - share))


class SparseBackend(TorchBackend):
    """For networks with one large table of embeddings, on a GPU if there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._noise = self._noise.to(self.device)
        self.table: Tensor | None = None  # only the rows that are taken get a gradient; 0 never

    def constant(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array).to(self.device)
        return tensor.float() if tensor.is_floating_point() else tensor

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        linear = super().linear if self.device.type == "cpu" else functional.linear
        return linear(x, weight, bias)

    def take(self, table: Tensor, rows: Tensor) -> Tensor:
        if table is self.table:
            return functional.embedding(rows, table, padding_idx=0, sparse=True)
        return super().take(table, rows)
