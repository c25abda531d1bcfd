"""The rules that turn differences between two versions into observations."""
