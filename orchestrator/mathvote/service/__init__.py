"""SolverService: the server, its tenants and their quotas, and the client."""
