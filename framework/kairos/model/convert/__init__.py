"""Makes jobs from what other schedulers read: crontabs, and Marathon apps and groups."""
