"""Learn a memory's own wording from questions and their answers."""

from askfacts.learn.questions.course import Course

__all__ = ["Course"]
