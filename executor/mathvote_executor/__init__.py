"""The executor: runs untrusted Python behind gRPC. Every name in this package is private."""
