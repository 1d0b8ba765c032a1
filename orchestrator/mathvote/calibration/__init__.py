"""Fits a profile on labelled problems, and tells how well it holds."""
