"""Learn to tell a memory's true claims from false ones."""

from askfacts.learn.facts.training import Labelled, learn

__all__ = ["Labelled", "learn"]
