"""The solver: plans attempts, runs them and takes the vote. It knows no tool by name."""
