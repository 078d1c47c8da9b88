"""Jobs that are kept alive, and the replacing of their tasks."""
