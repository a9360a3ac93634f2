"""Parts of the New data page."""
