"""Stand-ins for the programs an agent runs, which the Mesos package does not ship."""
