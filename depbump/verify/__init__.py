"""Tries upgrades against the project's own checks, in a throwaway copy."""
