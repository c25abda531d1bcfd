"""Runs the stages, orders their results into steps, and writes the output folder."""
