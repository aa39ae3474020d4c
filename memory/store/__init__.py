"""The SQLite database, and a module for each group of its tables."""
