"""A command as the fitness of an `external` job. It runs on the caller's machine."""
