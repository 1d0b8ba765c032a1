"""What the orchestrator sends to the executor. Only `source` is ever imported here."""
