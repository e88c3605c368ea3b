"""The quadratic assignment problem (Koopmans and Beckmann, 1957), with its incremental costs."""
