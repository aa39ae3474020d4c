"""Small functions on text: its language, its questions, the words that it adds, and safe printing."""
