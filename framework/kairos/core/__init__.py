"""Every decision. No I/O, no clock and no randomness of its own."""
