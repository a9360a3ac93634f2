"""Everything that could make a study wrong, and what is done about each. `review` is the way in."""
