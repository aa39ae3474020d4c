"""The guided set-up and the doctor. Each topic's module holds both its questions and its check."""
