"""Sequential quadratic programming, for the continuous variables of formulas."""
