"""Scores, intervals and reports of stored runs."""
