"""The ways to reach an executor, always over gRPC: a child process, a container, an address."""
