"""Chronos's REST API, 2.x and 3.x together. It only translates."""

from .routes import add_routes

__all__ = ["add_routes"]
