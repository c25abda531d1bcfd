"""Carries out upgrades: edits, relocking, and a journal to undo them."""
