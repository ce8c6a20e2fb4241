"""Respond: the public `Memory`. Each module holds a few of its verbs."""

from askfacts.memory.asking import Asking
from askfacts.memory.checking import Checking
from askfacts.memory.completing import Completing
from askfacts.memory.learning import Learning
from askfacts.memory.planning import Planning
from askfacts.memory.ranking import Ranking
from askfacts.memory.receiving import Receiving
from askfacts.memory.searching import Searching
from askfacts.memory.storing import Storing
from askfacts.memory.suggesting import Suggesting


class Memory(
    Storing,
    Receiving,
    Suggesting,
    Asking,
    Planning,
    Completing,
    Searching,
    Learning,
    Checking,
    Ranking,
):
    """Facts from your own tables and graphs, and answers from those facts.

    `path` is one SQLite file or a `mongodb://` address, where the first `add` creates the memory;
    with none, nothing is kept on disk.
    `model` is a local folder with the encoder, in place of the download.
    Threads may share a memory: they take turns.
    """
