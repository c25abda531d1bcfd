"""A model of what a published package exports and does, worked out from its syntax trees.

Nothing is run: the model has no input or output, keeps "unknown" for whatever depends on them, takes both
sides of an undecided branch, and stops at a budget.
"""
