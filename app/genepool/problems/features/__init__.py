"""Feature selection: which columns of a table predict a response."""
