"""Models that predict a score from earlier ones, where an evaluation is expensive."""
