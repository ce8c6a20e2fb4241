"""Say how to install what training needs, in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from askfacts.facts import AskFactsError


@contextmanager
def needing_extra() -> Iterator[None]:
    """Import a training loop inside this."""
    try:
        yield
    except ImportError as error:
        if error.name not in ("torch", "sklearn"):
            raise
        remedy = 'in a checkout, run `pip install ".[train]"`'
        raise AskFactsError(
            f"learning needs {error.name}, from askfacts[train]; {remedy}"
        ) from error
