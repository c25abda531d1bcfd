"""A type checker for Go, and the call graph of a published version."""
