"""Collects the evidence on each upgrade, and judges it."""
