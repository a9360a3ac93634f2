"""Training in a process of its own, which a click cannot disturb and Cancel can stop."""
