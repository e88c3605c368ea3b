"""A trust-region method on local models of the objective and of each constraint."""
