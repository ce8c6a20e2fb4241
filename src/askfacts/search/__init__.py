"""The hierarchical memory: facts found by meaning."""

from askfacts.search.hits import Hit
from askfacts.search.searcher import Searcher

__all__ = ["Hit", "Searcher"]
