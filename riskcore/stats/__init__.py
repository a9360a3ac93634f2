"""Statistics that know nothing about files, columns or models."""
