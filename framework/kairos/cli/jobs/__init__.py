"""The `kairos job` commands."""
