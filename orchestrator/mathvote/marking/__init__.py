"""Judges an answer against a key and a question, and a line of working by its arithmetic."""
