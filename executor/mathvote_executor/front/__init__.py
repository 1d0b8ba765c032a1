"""The front: serves gRPC, admits runs fairly and supervises them. It runs no program."""
