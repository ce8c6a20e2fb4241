"""Learn to tell a memory's true claims from false ones."""

from askfacts.learn.facts.fitting import Labelled
from askfacts.learn.facts.training import learn

__all__ = ["Labelled", "learn"]
