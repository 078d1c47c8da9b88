"""Carries the core's calls to Mesos or the embedded agent, and their events back."""
