"""Merges an imported chat into the store, joining it with an earlier export of the same chat."""
