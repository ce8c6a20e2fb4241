"""Find the things and values that a question names."""

from askfacts.index.keys import keys_of

__all__ = ["keys_of"]
