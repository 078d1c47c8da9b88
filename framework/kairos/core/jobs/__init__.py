"""How jobs come to be, change and go."""
