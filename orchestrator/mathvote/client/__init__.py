"""The Python API: a solver in this process, and a client of a server."""
