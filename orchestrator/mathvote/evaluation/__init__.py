"""Batches: reading files of problems, the run store, scoring and the report."""
