"""The web UI: static files that call the native API."""
