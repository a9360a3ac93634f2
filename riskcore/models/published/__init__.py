"""A model from a paper: its definition, and the risks that it gives."""
