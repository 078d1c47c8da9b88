"""Breaks a real cluster, and checks what its jobs really did. See docs/guarantees.md."""
