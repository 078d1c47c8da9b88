"""Kairos beside its peers, on real Mesos. `scripts/benchmark --list` shows what is measured."""
