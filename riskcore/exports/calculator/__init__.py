"""A deciding model as a file that needs no Python: a web page, or a workbook."""
