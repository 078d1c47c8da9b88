"""What can be asked of the core. Chronos's routes, JSON and gRPC all build these same values."""
