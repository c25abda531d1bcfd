"""Finds where a repo imports, runs or configures a package."""
