"""From the bytes of a file to a typed table, with a note for every guess and repair."""
