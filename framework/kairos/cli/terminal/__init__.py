"""How anything reaches the terminal."""
