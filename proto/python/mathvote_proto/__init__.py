"""Stubs generated from the contract by scripts/generate_stubs.py. Private to mathvote."""
