"""Moments, durations, zones and schedules."""
