"""Orders of jobs on machines: the flow shop, and one machine with due dates."""
