"""Order a search engine's results for one user, from clicks and from the memory's facts."""
