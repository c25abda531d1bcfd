"""Finds a repo's projects, and selects the dependencies that a run is about."""
