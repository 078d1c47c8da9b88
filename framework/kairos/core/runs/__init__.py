"""The life of a run, from its admission to what follows its end."""
