"""Reads and writes users' files: CSV, TSV, JSON, JSON Lines and workbooks."""
