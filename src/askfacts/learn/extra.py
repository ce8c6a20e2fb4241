"""Say how to install torch, in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from askfacts.facts import AskFactsError


@contextmanager
def needing_torch() -> Iterator[None]:
    """Import a training loop inside this."""
    try:
        yield
    except ImportError as error:
        if error.name != "torch":
            raise
        raise AskFactsError('learning needs torch; run: pip install "askfacts[train]"') from error
