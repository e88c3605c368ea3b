"""Nonlinear least squares: the searches that use a fit's residuals."""
