"""Loads and commits the core's records."""
