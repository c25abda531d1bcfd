"""Finds what replaces a name that is gone, and edits the lines that use it."""
