"""From a table and a question to the patients that models learn from."""
