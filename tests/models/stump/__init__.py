"""A toy model, laid out as a real one is: one cut on one column."""
