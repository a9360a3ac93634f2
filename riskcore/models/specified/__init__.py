"""The regression whose terms the user gives."""
