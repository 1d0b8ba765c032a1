"""gRPC channels, TLS, and results to and from protobuf."""
