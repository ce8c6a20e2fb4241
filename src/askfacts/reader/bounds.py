"""Brackets that say whether a limit is itself meant, as in "60岁以上（不含60）"."""

import re

from askfacts.reader.clues import Clues
from askfacts.reader.rewording import reworded
from askfacts.text.language import language


def with_bounds_spelt(clues: Clues) -> Clues:
    """Without the brackets, and with the comparison that says the same."""
    words = language("zh")["bounds"]
    found = re.search(words["pattern"], clues.question)
    figures = [q for q in clues.quantities if found and clues.tokens[q.start].end <= found.start()]
    if not found or not figures:
        return clues
    start = clues.tokens[max(figures, key=lambda q: (q.end, -q.start)).start].start
    before, after = words["without" if found["without"] else "with"][found["side"]]
    return reworded(reworded(clues, *found.span(), after), start, start, before)
