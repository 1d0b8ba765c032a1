"""Analyses a question, reads answers from text, and tells when two agree. All of it is pure."""
