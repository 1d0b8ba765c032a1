"""The remote twin of the solver."""
