"""Finds the items that bear on a query, by keyword, meaning and date, and keeps the vector index."""
