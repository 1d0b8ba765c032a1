"""Many rows, durably: a local run in its folder, and a server's jobs in `durable`."""
