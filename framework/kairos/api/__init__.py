"""Operations written once; gRPC, JSON and Chronos's routes only translate."""
