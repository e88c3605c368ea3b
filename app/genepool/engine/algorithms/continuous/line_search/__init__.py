"""Global line searches, for costs that are a sum over the variables."""
