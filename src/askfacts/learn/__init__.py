"""Training loops. Importing one needs the `train` extra."""
