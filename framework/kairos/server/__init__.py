"""kairos serve: reads the flags and puts the parts together."""
