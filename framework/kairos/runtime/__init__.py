"""The single writer that joins the core, the store and the driver."""
