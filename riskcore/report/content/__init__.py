"""The content of each topic, as blocks that any medium can show."""
