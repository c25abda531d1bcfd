"""Reads Python modules, and works out what their names and calls stand for."""
