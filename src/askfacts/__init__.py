"""Exact, cited answers to plain-language questions from your own tables and graphs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askfacts.answer import Answer
    from askfacts.chat import Chat
    from askfacts.facts import AskFactsError
    from askfacts.memory import Memory

__all__ = ["Answer", "AskFactsError", "Chat", "Memory"]

_HOMES = {"Answer": "answer", "AskFactsError": "facts", "Chat": "chat", "Memory": "memory"}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
