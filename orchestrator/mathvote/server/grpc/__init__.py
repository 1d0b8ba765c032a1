"""SolverService, with gRPC's health and reflection services."""
