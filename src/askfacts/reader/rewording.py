"""Put part of a question in other words."""

from dataclasses import replace

from askfacts.reader.clues import Clues
from askfacts.text import split


def reworded(clues: Clues, start: int, end: int, text: str) -> Clues:
    """With these characters replaced, and what was found in the rest kept."""
    question = clues.question[:start] + text + clues.question[end:]
    tokens = split(question)
    first = sum(token.end <= start for token in clues.tokens)
    last, shift = sum(token.start < end for token in clues.tokens), len(tokens) - len(clues.tokens)
    mentions = [m for m in clues.mentions if m.end <= first] + [
        replace(m, start=m.start + shift, end=m.end + shift)
        for m in clues.mentions
        if m.start >= last
    ]
    quantities = [q for q in clues.quantities if q.end <= first] + [
        q._replace(start=q.start + shift, end=q.end + shift)
        for q in clues.quantities
        if q.start >= last
    ]
    return replace(
        clues, question=question, tokens=tokens, mentions=mentions, quantities=quantities
    )
