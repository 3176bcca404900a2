"""A stored model with its record, and the `Recognizer` that answers with it."""
