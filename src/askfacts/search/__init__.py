"""The hierarchical memory: facts found by meaning. `searcher.Searcher` is the way in."""

from askfacts.search.hits import Hit

__all__ = ["Hit"]
