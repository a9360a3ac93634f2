"""Steps between a file and a question. They are stored, and replayed on new files."""
