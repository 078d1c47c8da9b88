"""What makes a batch run: a schedule, parents, or a request."""
