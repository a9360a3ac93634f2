"""What is known about a scorer from the patients that it was trained on."""
