"""Algorithms for real, integer and mixed variables.

A method is a `Solver`, which runs from one start until it is done. An algorithm (`Staged`) decides
which solver runs next. Each method has a module or a folder, under its published name.
"""
