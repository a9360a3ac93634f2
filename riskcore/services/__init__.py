"""One function for each use case. Pages, commands and the library call these."""
