"""Parameter estimation: a model fitted to a table."""
