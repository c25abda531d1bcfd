"""The rules that compare each use in the two versions."""
