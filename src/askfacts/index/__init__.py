"""Find the things and values that a question names."""

from askfacts.index.keys import keys_of
from askfacts.index.mentions import Mention, find_mentions

__all__ = ["Mention", "find_mentions", "keys_of"]
