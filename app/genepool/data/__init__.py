"""Datasets, tables, and the readers of uploaded files."""
