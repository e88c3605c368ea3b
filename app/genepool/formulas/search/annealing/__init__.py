"""Local search on a formula, which recomputes only what a move changes."""
