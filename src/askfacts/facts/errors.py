"""Failures a user can act on. Each message is one line and ends with the remedy."""


class AskFactsError(Exception):
    """The base of every error that askfacts raises on purpose."""


class InputError(AskFactsError):
    """A file, mapping, fact or question cannot be read, or is past a limit."""


class StoreError(AskFactsError):
    """A memory is missing, damaged, busy or of a newer format."""


class ModelError(AskFactsError):
    """The encoder cannot be found, downloaded or loaded."""


class Undecided(AskFactsError):
    """A result depends on a column that can be read in two ways; the message names the setting."""
