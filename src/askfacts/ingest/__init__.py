"""Generalise: work out names, keys, links and types; add, replace and forget."""

from askfacts.ingest.export import export
from askfacts.ingest.mapping import Mapping, parse_mapping, read_mapping
from askfacts.ingest.patching import BY_HAND
from askfacts.ingest.template import mapping_template
from askfacts.ingest.update import Skipped, Summary, add, add_facts, remove, remove_facts

__all__ = [
    "BY_HAND",
    "Mapping",
    "Skipped",
    "Summary",
    "add",
    "add_facts",
    "export",
    "mapping_template",
    "parse_mapping",
    "read_mapping",
    "remove",
    "remove_facts",
]
