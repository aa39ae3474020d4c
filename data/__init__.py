"""Word lists, prompt and page templates, and the demo persona."""
