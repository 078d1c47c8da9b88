"""The two transports of the native API: JSON and gRPC."""
