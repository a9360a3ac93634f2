"""Parts of the Risk table page."""
