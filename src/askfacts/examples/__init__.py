"""A memory's own term in the reader's score: its learned wording and its corrections.

Everything here runs on NumPy. `askfacts.learn.questions` trains it.
"""
