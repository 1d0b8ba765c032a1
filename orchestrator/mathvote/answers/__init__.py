"""Answers: their kinds, reading them from text, agreement and the vote. All of it is pure."""
