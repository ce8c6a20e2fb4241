"""Tune low-rank adapters on the encoder, so that it tells a right plan from a wrong one."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from askfacts.reader.proofreading import MARKS, SCALE, Pair, paired
from askfacts.text import Encoder
from askfacts.text.model_files import DIMENSIONS, LINEARS, NORMS, published_model
from training.reader.contrasts import Contrast
from training.reader.weights import WARM_RATE, save_weights, saved_weights

LAYERS, HEADS, RANK = 12, 12, 32
BATCH, POOL = 16, 1024  # questions in a step, and sorted by length together
RATE, WARM_STEPS = 1e-3, 50
# Adapters and activations in bfloat16 are three times as quick where the processor has it.
HALF = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class Adapted:
    """BERT with `weight + up @ down` in each linear layer, and a score over the mean piece."""

    def __init__(self) -> None:
        self._base = base = load_file(published_model() / "model.safetensors")
        first_segment = base["embeddings.token_type_embeddings.weight"][0]
        self._positions = base["embeddings.position_embeddings.weight"] + first_segment
        self._frozen: dict[str, Tensor] = {}
        self.weights = {"marks": torch.randn(MARKS, DIMENSIONS) * 0.01}
        self.weights["score"] = torch.randn(DIMENSIONS) * 0.02
        for layer in range(LAYERS):
            at = f"encoder.layer.{layer}"
            for name, parts in LINEARS.items():
                weight = torch.cat([base[f"{at}.{part}.weight"] for part in parts])
                outputs, inputs = weight.shape
                self._frozen[f"{layer} {name}"] = weight.to(HALF)
                self._frozen[f"{layer} {name}.bias"] = torch.cat(
                    [base[f"{at}.{part}.bias"] for part in parts]
                ).to(HALF)
                self.weights[f"{layer} {name} down"] = torch.randn(RANK, inputs) * inputs**-0.5
                self.weights[f"{layer} {name} up"] = torch.zeros(outputs, RANK)
        for weight in self.weights.values():
            weight.requires_grad_()

    def scores(self, pairs: Sequence[Pair]) -> Tensor:
        size, length = len(pairs), max(len(pair.pieces) for pair in pairs)
        pieces, marks = (torch.tensor([n for pair in pairs for n in pair[i]]) for i in range(2))
        present = torch.arange(length) < torch.tensor([len(p.pieces) for p in pairs])[:, None]
        # Only attention needs padding: elsewhere the rows are packed, (pieces, DIMENSIONS). They
        # are rounded up to a few sizes, as a kernel is compiled for each.
        packed = functional.pad(present.flatten().nonzero()[:, 0], (0, -len(pieces) % 64))
        padded = (present.flatten().cumsum(0) - 1).clamp(min=0)
        x = self._base["embeddings.word_embeddings.weight"][pieces] + self.weights["marks"][marks]
        x = functional.pad(x, (0, 0, 0, -len(pieces) % 64)) + self._positions[packed % length]
        x = self._norm("embeddings", x).to(HALF)
        absent = (~present[:, None, None]) * -1e4
        for layer in range(LAYERS):
            parts = self._linear(f"{layer} attend", x).index_select(0, padded).float()
            query, key, value = parts.view(size, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            # Written out, as the fused kernel's backward pass is slow on a CPU.
            attention = (query @ key.mT * key.shape[-1] ** -0.5 + absent).softmax(-1)
            seen = (attention @ value).to(HALF).transpose(1, 2).reshape(-1, DIMENSIONS)
            x = x + self._linear(f"{layer} attend out", seen.index_select(0, packed))
            x = self._norm(f"encoder.layer.{layer}.{NORMS[0]}", x)
            hidden = functional.gelu(self._linear(f"{layer} feed", x))
            x = x + self._linear(f"{layer} feed out", hidden)
            x = self._norm(f"encoder.layer.{layer}.{NORMS[1]}", x)
        each = (x.float() @ self.weights["score"])[padded].view(size, length)
        return (each * present).sum(1) / present.sum(1) * SCALE

    def _linear(self, name: str, x: Tensor) -> Tensor:
        down, up = (self.weights[f"{name} {part}"].to(HALF) for part in ("down", "up"))
        plain = functional.linear(x, self._frozen[name], self._frozen[f"{name}.bias"])
        return torch.addmm(plain, x @ down.T, up.T)

    def _norm(self, name: str, x: Tensor) -> Tensor:
        scale, shift = (self._base[f"{name}.LayerNorm.{p}"].to(x.dtype) for p in ("weight", "bias"))
        return functional.layer_norm(x, x.shape[-1:], scale, shift, 1e-12)


def shuffled(contrasts: Sequence[Contrast]) -> Iterator[Contrast]:
    random = Random(0)
    while True:
        yield from random.sample(contrasts, len(contrasts))


def _batches(stream: Iterable[Contrast]) -> Iterator[list[list[Pair]]]:
    """For each question, one wrong pair and then the right one, if there is one."""
    random, encoder, stream = Random(0), Encoder(), iter(stream)
    while pool := list(islice(stream, POOL)):
        drawn = []
        for question, right, wrong, chances in pool:
            texts = random.choices(wrong, [chance**0.4 for chance in chances])
            drawn.append([paired(question, text, encoder) for text in [*texts, right] if text])
        drawn.sort(key=lambda pairs: max(len(pair.pieces) for pair in pairs))
        starts = range(0, len(drawn), BATCH)
        for start in random.sample(starts, len(starts)):
            yield sorted(drawn[start : start + BATCH], key=len, reverse=True)


def adapt(stream: Iterable[Contrast], questions: int, path: Path, start: Path | None) -> None:
    """Learn from this many questions, saving the adapters on the way."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    model, steps, started = Adapted(), questions // BATCH, time.process_time()
    if start:
        model.weights = saved_weights(start)
    weights, peak = list(model.weights.values()), RATE * (WARM_RATE if start else 1)
    optimiser = torch.optim.AdamW(weights, RATE, (0.9, 0.98), weight_decay=0.01, fused=True)
    won: list[bool] = []
    for step, batch in enumerate(islice(_batches(stream), steps), 1):
        optimiser.param_groups[0]["lr"] = peak * min(step / WARM_STEPS, 1 - (step - 1) / steps)
        rights = [pairs[1] for pairs in batch if len(pairs) > 1]
        wrong, right = model.scores([pairs[0] for pairs in batch] + rights).split(
            [len(batch), len(rights)]
        )
        # A plan is scored on its own too, so that all can be wrong.
        alone = functional.softplus(wrong).sum() + functional.softplus(-right).sum()
        loss = functional.softplus(wrong[: len(rights)] - right).sum() + alone / 2
        (loss / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        won += (right > wrong[: len(rights)]).tolist()
        if step % 250 == 0 or step == steps:
            save_weights(path, model.weights)
            seconds = time.process_time() - started
            print(f"adapters {step}/{steps} {seconds:.0f}s {sum(won) / len(won):.1%}", flush=True)
            won = []
