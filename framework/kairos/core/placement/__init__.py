"""Which queued run goes on which offer, and when offers are asked for."""
