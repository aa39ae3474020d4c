"""Checks a draft for what the owner would not have written."""
