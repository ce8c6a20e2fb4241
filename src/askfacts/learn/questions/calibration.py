"""Fit the weights of the signs on held-out questions, so that confidence means what it says."""

from collections.abc import Sequence

import numpy as np
import torch

from askfacts.examples.inputs import Floats

# Example files hold few questions that the data cannot answer, but users ask many. So each
# question also counts, for this much, as if the memory lacked its answer.
UNANSWERABLE = 0.15
_SPREAD = 0.6  # of the prior on each weight, relative to its size


def calibrated(cases: Sequence[Sequence[tuple[Floats, bool]]], prior: Floats) -> Floats:
    """A case is the signs of a question's options, and whether each is right. Few move little."""
    weighed = [(case, 1.0) for case in cases if case]
    weighed += [
        (wrong, UNANSWERABLE)
        for case, _ in weighed
        if 0 < len(wrong := [pair for pair in case if not pair[1]]) < len(case)
    ]
    if not weighed:
        return prior
    # (cases, options + 1): the last is "none of them", whose signs are all 0.
    size = len(weighed), 1 + max(len(case) for case, _ in weighed)
    signs, absent, wrongs = np.zeros((*size, len(prior))), np.full(size, -1e4), np.full(size, -1e4)
    for at, (case, _) in enumerate(weighed):
        signs[at, : len(case)] = [row for row, _ in case]
        absent[at, : len(case)] = absent[at, -1] = 0
        wrongs[at, [place for place, (_, is_right) in enumerate(case) if is_right] or -1] = 0
    counts = torch.tensor([count for _, count in weighed])
    start = torch.tensor(prior, dtype=torch.float64)
    spread = _SPREAD * start.abs() + 0.2
    moves = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.LBFGS([moves], max_iter=60, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimiser.zero_grad()
        odds = torch.from_numpy(signs) @ (start + spread * moves) + torch.from_numpy(absent)
        logs = (odds.log_softmax(1) + torch.from_numpy(wrongs)).logsumexp(1)
        loss = (moves**2).sum() / 2 - (logs * counts).sum()
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    optimiser.step(closure)  # type: ignore[no-untyped-call]
    fitted: Floats = (start + spread * moves).detach().half().float().numpy()
    return fitted
