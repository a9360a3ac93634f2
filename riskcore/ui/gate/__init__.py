"""Parts of the Gate page."""
