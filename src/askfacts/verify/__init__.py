"""Check and audit facts: the graph's own evidence and R-MeN, weighed by a small network."""
