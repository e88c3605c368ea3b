"""Evolution on models of a black box, so that only the most promising children are scored."""
