"""Questions composed from phrasebooks, with the plans that answer them."""
