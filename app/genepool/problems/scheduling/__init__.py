"""Problems that order jobs on machines, each with its incremental costs."""
