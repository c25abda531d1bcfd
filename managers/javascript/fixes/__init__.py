"""Finds what to write in place of JavaScript that an upgrade breaks, and makes the edits."""
