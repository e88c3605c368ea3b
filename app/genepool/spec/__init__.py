"""Turns a job definition into a spec, in which every default is resolved."""
