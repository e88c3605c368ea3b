"""The search that uses what formulas give away: linearity, smoothness and cheap changes."""
