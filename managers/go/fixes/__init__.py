"""Finds and makes the edits that carry Go code over to a new version of a module."""
