"""The rules that turn differences between two releases into observations."""
