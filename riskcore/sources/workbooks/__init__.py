"""Reading Excel and OpenDocument workbooks: a file for each format, which all give a `Sheet`."""
