"""Measures how someone texts, and makes other text read the same."""
