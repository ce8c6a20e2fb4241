"""Check facts, and find stored ones that look wrong."""

from askfacts.memory.core import Core


class Checking(Core):
    pass
