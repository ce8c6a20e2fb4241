"""The words of every language's data file, merged."""

from askfacts.formats.words import Words

WORDS = Words(__package__)
