"""Several objectives: fronts, the ways to thin one, and the volume that one dominates."""
