"""What is stored: a folder for each format, with its schemas and its upgrade from the one before."""
