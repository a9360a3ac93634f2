"""What cells mean: an input schema is guessed once, at training, and then applied cell by cell."""
