"""Fits a profile on a run's problems, and tells how well it holds."""
