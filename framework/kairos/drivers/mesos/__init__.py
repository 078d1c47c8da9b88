"""Real Mesos, through its v1 HTTP APIs."""
