"""Runs the jobs: the slice runner, the evaluators, and the two drivers of them."""
