"""From the bytes of a file to its cells: text, with whatever the format declares about it."""
