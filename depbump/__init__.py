"""Turns outdated dependencies into a migration plan."""

__version__ = "0.1.0"
