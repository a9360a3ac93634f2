"""Parts of the Modules page."""
