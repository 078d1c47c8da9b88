"""Tells the outside what happened: metrics and notifications."""
