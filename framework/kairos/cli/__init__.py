"""The kairos command."""
