"""Vehicle routing: the definition of a problem, its readers and its report."""
