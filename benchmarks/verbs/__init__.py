"""Time every verb, and the programs that a user would otherwise pick. Needs Linux."""
