"""Training of the shipped reader. `python -m training.reader` rebuilds it."""
