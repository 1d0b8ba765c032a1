"""Reads and writes users' files: CSV, TSV, JSON, JSON Lines, Parquet and workbooks."""
