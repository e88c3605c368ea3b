"""Algorithms for permutations: tours, schedules, assignments and black-box orders.

A problem's own incremental costs stay beside it in `problems`, behind the interfaces of
`instances`.
"""
