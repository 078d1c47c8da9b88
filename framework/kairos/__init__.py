"""Kairos: a job scheduler for Apache Mesos."""

__version__ = "0.1.0"
