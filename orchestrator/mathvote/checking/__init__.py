"""Solves and then marks: verdicts, explanations, hints and the review of working."""
