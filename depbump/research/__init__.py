"""Finds the notes of an upgrade wherever they live, and says what was not found."""
