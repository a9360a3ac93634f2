"""A saved model on other patients."""
