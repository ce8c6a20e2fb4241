"""Tell a caller how far a long job has come, from however deep within it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Progress = Callable[[str, int, int], None]  # (stage, done, total)

_LISTENER: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    token = _LISTENER.set(progress)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def report(stage: str, done: int, total: int) -> None:
    if listener := _LISTENER.get():
        listener(stage, done, total)
