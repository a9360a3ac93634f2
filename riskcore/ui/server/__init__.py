"""How the server runs, and who may reach it."""
