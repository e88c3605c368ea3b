"""Tables and queries. The database is the only truth."""
