"""Deciding when a model should answer, and noticing when it stops being right."""
