"""From a file and settings to a study."""
