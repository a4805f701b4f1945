"""Which columns can play which role, and the questions about a table."""
