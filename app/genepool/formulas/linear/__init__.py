"""Formulas as mixed-integer linear programs."""
