"""The embedded engine: its speed beside other engines, and its fidelity to the weights."""
