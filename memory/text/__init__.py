"""Works on words alone: folding, dates, greetings, keywords and secrets."""
