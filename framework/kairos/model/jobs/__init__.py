"""A job: its fields, how it is read and checked, and how it is shown."""
