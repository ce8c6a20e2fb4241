"""Find facts by meaning."""

from askfacts.memory.core import Core


class Searching(Core):
    pass
