"""Searches for fits, which use their residuals."""
