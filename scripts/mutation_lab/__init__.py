"""Measures how many small bugs in the core its tests would catch."""
