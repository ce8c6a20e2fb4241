"""Learn from questions and their answers."""

from askfacts.memory.core import Core


class Learning(Core):
    pass
