"""Parts of the Published model page."""
