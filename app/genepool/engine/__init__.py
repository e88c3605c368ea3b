"""The algorithms: arrays in, arrays out, with no I/O, clock or global state."""
