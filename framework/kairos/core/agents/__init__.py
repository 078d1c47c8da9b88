"""Which agents there are, and which may be used."""
