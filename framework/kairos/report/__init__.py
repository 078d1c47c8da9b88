"""What leaves Kairos for people and their dashboards: metrics and notifications."""
