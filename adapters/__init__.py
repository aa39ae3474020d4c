"""Platform events in, bubbles out."""
