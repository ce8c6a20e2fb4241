"""Order results for one user."""

from askfacts.memory.core import Core


class Ranking(Core):
    pass
