"""Format 2, which is released: its schemas, the databases' tables, and the upgrade from format 1."""
