"""Rust's modules, names and types, and the call graph of a published version."""
