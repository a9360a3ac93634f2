"""The points score: a few conditions, each worth 1 to 5 points, and a risk for each total."""
