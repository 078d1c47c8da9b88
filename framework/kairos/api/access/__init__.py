"""Who is calling, decided in one way for HTTP and gRPC."""
