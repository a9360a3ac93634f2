"""The steps of the Data page, and its table of columns."""
