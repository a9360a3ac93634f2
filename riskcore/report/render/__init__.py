"""Blocks as HTML, PDF, DOCX and XLSX."""
