"""Output: propose plans for a question, score them, and decline when none is good enough."""

from askfacts.reader.reading import Reader, Reading, Verdict

__all__ = ["Reader", "Reading", "Verdict"]
