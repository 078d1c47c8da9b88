"""Kairos: a job scheduler for Apache Mesos."""

__version__ = "0.2.0.dev0"
