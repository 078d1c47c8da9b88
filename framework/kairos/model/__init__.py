"""Jobs, runs, schedules, resources and constraints: values, validated once."""
